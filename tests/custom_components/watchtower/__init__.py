"""Gives the panel something to show: it hoards, logs, calls, connects and crashes."""

import asyncio
from contextlib import suppress
import ctypes
import logging
import os
import sys
import threading

from homeassistant.components import frontend
from homeassistant.exceptions import HomeAssistantError

_LOGGER = logging.getLogger(__name__)


async def async_setup_entry(hass, entry):
    entry.runtime_data = b"x" * (60 * 1024 * 1024)

    async def patrol(call):
        for _ in range(call.data.get("times", 1)):
            _LOGGER.warning("%s", call.data.get("say", "The back door is open"))
        hass.bus.async_fire("patrol_began")
        if light := call.data.get("light"):
            with suppress(HomeAssistantError):
                data = {"entity_id": light}
                await hass.services.async_call("light", "turn_on", data, blocking=True)
        if port := call.data.get("port"):
            with suppress(OSError):
                (await asyncio.open_connection("127.0.0.1", port))[1].close()

    async def crash(call):
        """Leave secrets wherever a crash could pick them up."""
        secrets = f"{entry.data['password']} {call.data.get('also')}"
        _LOGGER.error("Cannot sign in with %s", secrets)
        threading.current_thread().name = secrets
        print(secrets, file=sys.stderr, flush=True)
        await asyncio.sleep(0.1)
        if call.data.get("by") == "exit":
            os._exit(3)
        ctypes.string_at(0)

    frontend.async_register_built_in_panel(
        hass, "iframe", frontend_url_path="watchtower"
    )
    hass.services.async_register("watchtower", "patrol", patrol)
    hass.services.async_register("watchtower", "crash", crash)
    return True


async def async_unload_entry(hass, entry):
    return True
