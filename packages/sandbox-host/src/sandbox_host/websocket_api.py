"""The integration's WebSocket commands."""

from typing import Any

from homeassistant.components import websocket_api
from homeassistant.core import HomeAssistant, callback

from .manager import SandboxManager
from .services import ASSIGN_FIELDS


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

    @websocket_api.require_admin
    @websocket_api.websocket_command({"type": "sandbox/assign", **ASSIGN_FIELDS})
    @websocket_api.async_response
    async def assign(
        hass: HomeAssistant,
        connection: websocket_api.ActiveConnection,
        msg: dict[str, Any],
    ) -> None:
        result = await manager.mover.async_assign(
            msg["integration"], msg["group"], msg["files"]
        )
        connection.send_result(msg["id"], result)

    websocket_api.async_register_command(hass, info)
    websocket_api.async_register_command(hass, assign)
