"""The table of WebSocket commands.

Registering a command replaces any other of that name, and nothing removes one.
"""

from typing import Any

from homeassistant.components import websocket_api
from homeassistant.core import HomeAssistant


def handler_of(hass: HomeAssistant, command: str) -> Any:
    """Return a command's handler, or None."""
    return hass.data[websocket_api.DOMAIN].get(command, (None,))[0]


def remove(hass: HomeAssistant, command: str) -> None:
    """Remove a command."""
    del hass.data[websocket_api.DOMAIN][command]
