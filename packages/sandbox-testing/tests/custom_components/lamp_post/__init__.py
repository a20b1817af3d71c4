"""A small integration with a flow, a device, two switches and two actions."""

import os
import signal
import sys

from homeassistant.core import SupportsResponse


async def async_setup_entry(hass, entry):
    async def echo(call):
        return dict(call.data)

    async def locate(call):
        return {
            "pid": os.getpid(),
            "street": os.environ.get("STREET"),
            "path": [each for each in sys.path if hass.config.config_dir not in each],
            "reaps": signal.getsignal(signal.SIGCHLD) != signal.SIG_IGN,
        }

    for action in (echo, locate):
        hass.services.async_register(
            "lamp_post",
            action.__name__,
            action,
            supports_response=SupportsResponse.ONLY,
        )
    await hass.config_entries.async_forward_entry_setups(entry, ["switch"])
    return True
