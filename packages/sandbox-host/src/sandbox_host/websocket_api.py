"""The integration's WebSocket commands."""

from typing import Any

from homeassistant.components import websocket_api
from homeassistant.core import HomeAssistant, callback

from .manager import SandboxManager


@callback
def async_setup(hass: HomeAssistant, manager: SandboxManager) -> None:
    """Register the commands."""

    @websocket_api.require_admin
    @websocket_api.websocket_command({"type": "sandbox/info"})
    @callback
    def info(
        hass: HomeAssistant,
        connection: websocket_api.ActiveConnection,
        msg: dict[str, Any],
    ) -> None:
        connection.send_result(msg["id"], {"groups": manager.async_groups()})

    websocket_api.async_register_command(hass, info)
