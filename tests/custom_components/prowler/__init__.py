"""Tells which of the files and ports that a test names it can reach."""

import asyncio
import os
from pathlib import Path
import tempfile

import aiohttp
from homeassistant.core import SupportsResponse
from homeassistant.helpers.aiohttp_client import async_get_clientsession


def reachable(paths, attempt):
    found = []
    for name, path in paths.items():
        try:
            attempt(Path(path))
        except OSError:
            continue
        found.append(name)
    return sorted(found)


async def async_setup(hass, config):
    async def fetch(url):
        try:
            return (await async_get_clientsession(hass).get(url)).status
        except aiohttp.ClientError:
            return None

    async def look(call):
        # A relative path is asked of Home Assistant, as integrations do.
        paths = {k: hass.config.path(v) for k, v in call.data["paths"].items()}
        paths |= {"code": __file__, "temp": f"{tempfile.gettempdir()}/file"}
        return {
            "writes": await asyncio.to_thread(
                reachable, paths, lambda path: path.open("a").close()
            ),
            "reads": await asyncio.to_thread(reachable, paths, Path.read_bytes),
            "environment": sorted(os.environ),
            "status": await fetch(call.data["url"]),
        }

    hass.services.async_register(
        "prowler", "look", look, supports_response=SupportsResponse.ONLY
    )
    return True
