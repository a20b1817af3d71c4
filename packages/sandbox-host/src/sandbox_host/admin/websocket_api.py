"""The integration's WebSocket commands."""

from typing import Any

from homeassistant.components import websocket_api
from homeassistant.core import HomeAssistant, callback

from ..supervision.manager import SandboxManager
from .machines import pairing
from .services import COMMANDS, Command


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
    for name, command in (COMMANDS | pairing.COMMANDS).items():
        register(hass, name, command)


@callback
def register(hass: HomeAssistant, name: str, command: Command) -> None:
    """Register one command, for administrators."""

    @websocket_api.require_admin
    @websocket_api.websocket_command({"type": f"sandbox/{name}", **command.fields})
    @websocket_api.async_response
    async def handle(
        hass: HomeAssistant,
        connection: websocket_api.ActiveConnection,
        msg: dict[str, Any],
    ) -> None:
        connection.send_result(msg["id"], await command.run(hass, msg))

    websocket_api.async_register_command(hass, handle)
