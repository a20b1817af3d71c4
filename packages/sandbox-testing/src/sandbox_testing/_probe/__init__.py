"""A custom integration on main that does for tests what no public API does.

It is copied into each home, so it imports nothing from the package around it.
"""

import os
from pathlib import Path
import signal
import sys
from typing import Any

from homeassistant import components
from homeassistant.components import websocket_api
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.typing import ConfigType
from homeassistant.setup import async_when_setup

DOMAIN = "home_probe"
CONFIG_SCHEMA = cv.empty_config_schema(DOMAIN)

# A step's other fields hold objects that JSON cannot carry.
_STEP_FIELDS = (
    "type",
    "flow_id",
    "handler",
    "step_id",
    "errors",
    "menu_options",
    "description_placeholders",
    "reason",
    "title",
)


async def async_setup(hass: HomeAssistant, config: ConfigType) -> bool:
    """Register the commands."""
    websocket_api.async_register_command(hass, _modules)
    websocket_api.async_register_command(hass, _start_flow)
    if "HOME_PROBE_WATCH_STDIN" in os.environ:
        hass.loop.add_reader(sys.stdin, _stop_abandoned_home, hass)
    async_when_setup(hass, "backup", _async_steady_backups)
    return True


async def _async_steady_backups(_: HomeAssistant, domain: str) -> None:
    """Leave out a store's temporary file, since a backup fails if that vanishes.

    Home Assistant saves its registries some seconds after a start, during any test.
    """
    constants = sys.modules[f"{components.__name__}.{domain}.const"]
    constants.EXCLUDE_FROM_BACKUP.append(".storage/tmp*")


def _stop_abandoned_home(hass: HomeAssistant) -> None:
    """Stop when standard input closes, which means that the test's process died."""
    hass.loop.remove_reader(sys.stdin)
    signal.raise_signal(signal.SIGTERM)


@websocket_api.require_admin
@websocket_api.websocket_command({"type": f"{DOMAIN}/modules", "domain": str})
@callback
def _modules(
    hass: HomeAssistant, connection: websocket_api.ActiveConnection, msg: dict[str, Any]
) -> None:
    """List modules by where their code lies, since stand-ins take the real names."""
    roots = (*components.__path__, hass.config.path("custom_components"))
    folders = tuple(f"{Path(root, msg['domain'])}{os.sep}" for root in roots)
    names = [
        name
        for name, module in sys.modules.copy().items()
        if _origin(module).startswith(folders)
    ]
    connection.send_result(msg["id"], sorted(names))


def _origin(module: object) -> str:
    return getattr(getattr(module, "__spec__", None), "origin", None) or ""


@websocket_api.require_admin
@websocket_api.websocket_command(
    {"type": f"{DOMAIN}/start_flow", "domain": str, "source": str, "data": object}
)
@websocket_api.async_response
async def _start_flow(
    hass: HomeAssistant, connection: websocket_api.ActiveConnection, msg: dict[str, Any]
) -> None:
    result = await hass.config_entries.flow.async_init(
        msg["domain"], context={"source": msg["source"]}, data=msg["data"]
    )
    step = {key: value for key, value in result.items() if key in _STEP_FIELDS}
    if entry := result.get("result"):
        step["result"] = entry.as_json_fragment
    connection.send_result(msg["id"], step)
