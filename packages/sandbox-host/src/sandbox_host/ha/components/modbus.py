"""A hold on a shared Modbus connection that lasts no longer than a process.

`async_get_unit` ties a hold to an entry's unloading, which a crash does not bring. So
it gets an object with the two members of an entry that it uses.
"""

from contextlib import AsyncExitStack
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module
from homeassistant.requirements import async_get_integration_with_requirements


async def async_component(hass: HomeAssistant) -> ModuleType:
    """Return `modbus`. Its connections work whether or not it is set up."""
    await async_get_integration_with_requirements(hass, "modbus")
    return await async_import_module(hass, "homeassistant.components.modbus")


def has_connection(hass: HomeAssistant, params: Any) -> bool:
    """Return whether anyone holds a unit on a link to this endpoint."""
    module = sys.modules["homeassistant.components.modbus.connection"]
    shared = module.async_get_connection_info(hass)
    return any(each.endpoint == params.endpoint for each in shared)


def entry_until(stack: AsyncExitStack, entry_id: str) -> Any:
    """Return an entry that unloads when the stack is closed."""
    return SimpleNamespace(entry_id=entry_id, async_on_unload=stack.push_async_callback)
