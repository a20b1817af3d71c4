"""Connects to a server as it is set up, and wherever else it is told to."""

import asyncio
import socket

from homeassistant.core import SupportsResponse
from homeassistant.exceptions import ConfigEntryNotReady

DOMAIN = "wayfarer"


async def reaches(host, port):
    try:
        _, writer = await asyncio.open_connection(host.strip(), int(port))
    except OSError:
        return False
    writer.close()
    return True


async def async_setup(hass, config):
    async def reach(call):
        return {"done": await reaches(call.data["host"], call.data["port"])}

    async def listen(call):
        try:
            socket.create_server(("127.0.0.1", call.data["port"])).close()
        except PermissionError:
            return {"done": False}
        return {"done": True}

    async def serve(call):
        server = hass.data[DOMAIN] = socket.create_server(("127.0.0.1", 0))
        return {"done": server.getsockname()[1]}

    async def note(call):
        entry = hass.config_entries.async_entries(DOMAIN)[0]
        hass.config_entries.async_update_entry(entry, data={**entry.data, **call.data})
        return {"done": True}

    async def notify(call):
        await hass.services.async_call(
            "notify", "persistent_notification", call.data, blocking=True
        )
        return {"done": True}

    for each in (reach, listen, serve, note, notify):
        hass.services.async_register(
            DOMAIN, each.__name__, each, supports_response=SupportsResponse.ONLY
        )
    return True


async def async_setup_entry(hass, entry):
    if not await reaches(entry.data["host"], entry.data["port"]):
        raise ConfigEntryNotReady
    return True


async def async_unload_entry(hass, entry):
    return True
