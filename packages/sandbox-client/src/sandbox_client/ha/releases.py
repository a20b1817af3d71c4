"""What differs between the supported releases, under the newest one's names.

Each is found by looking for it, and says which is the oldest supported release that
has it. Types are checked against the newest.
"""

import asyncio
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from homeassistant import core, runner
from homeassistant.core import HomeAssistant, State
from homeassistant.helpers import (
    config_validation as cv,
    device_registry as dr,
    restore_state,
    typing as hass_typing,
)
from homeassistant.util import dt as dt_util

__all__ = [
    "AnyDeviceEntry",
    "ChildDeviceEntry",
    "Undefined",
    "create_event_loop",
    "to_field_list",
    "vol",
]

# From 2026.10, importing Home Assistant makes this a name for probatio.
if TYPE_CHECKING:
    import probatio as vol
else:
    import voluptuous as vol

_HAS_PROBATIO = not hasattr(cv, "voluptuous_serialize")

# The other release's serialiser would not fail, but give `UNSUPPORTED` for a form.
if TYPE_CHECKING or _HAS_PROBATIO:
    from probatio import to_field_list
else:
    from voluptuous_serialize import convert as to_field_list


def to_openapi(schema: vol.Schema) -> Any:
    """Describe a schema as Home Assistant would to a language model."""
    from homeassistant.helpers import llm  # noqa: PLC0415

    if TYPE_CHECKING or _HAS_PROBATIO:
        from probatio import to_openapi as convert  # noqa: PLC0415
    else:
        convert = llm.convert
    return convert(schema, custom_serializer=llm.selector_serializer)


# 2026.12
if TYPE_CHECKING or hasattr(hass_typing, "Undefined"):
    from homeassistant.helpers.typing import Undefined
else:
    Undefined = hass_typing.UNDEFINED


@core.callback
def async_noop() -> None:
    """Do nothing. Home Assistant has its own from 2026.12."""


# 2026.10
if TYPE_CHECKING or hasattr(runner, "create_event_loop"):
    from homeassistant.runner import create_event_loop
else:

    def create_event_loop() -> asyncio.AbstractEventLoop:
        """Return a loop with Home Assistant's executor and error handler."""
        return runner.HassEventLoopPolicy(False).new_event_loop()


def block_shared_serial() -> None:
    """Have serial ports opened for one user at a time, as 2026.12 does."""
    if find_spec("homeassistant.block_shared_serial"):
        from homeassistant import block_shared_serial  # noqa: PLC0415

        block_shared_serial.enable()


def stored_state(entity: restore_state.RestoreEntity, state: State) -> dict[str, Any]:
    """Return what an entity would be restored from. From 2026.12 it names the row."""
    stored = restore_state.StoredState(
        state, entity.extra_restore_state_data, dt_util.utcnow()
    )
    if entity.registry_entry:
        stored.entity_registry_id = entity.registry_entry.id
    return stored.as_dict()


# 2026.10. The registry's collections became private at the same time.
HAS_CHILD_DEVICES = hasattr(dr, "ChildDeviceEntry")

if TYPE_CHECKING or HAS_CHILD_DEVICES:
    from homeassistant.helpers.device_registry import AnyDeviceEntry, ChildDeviceEntry

    DEVICES = {dr.DeviceEntry: "_devices", ChildDeviceEntry: "_child_devices"}
    """The registry's collection for each class of device."""
    DELETED_DEVICES = "_deleted_devices"
    DEVICE_UPDATES = ["_async_update_device", "_async_update_child_device"]

    def get_device(hass: HomeAssistant, device_id: str) -> AnyDeviceEntry | None:
        """Return a device, but not one made up for an id from before a split."""
        return dr.async_get(hass).async_get(device_id, include_composite_devices=False)

else:
    AnyDeviceEntry = dr.DeviceEntry
    DEVICES = {dr.DeviceEntry: "devices"}
    DELETED_DEVICES = "deleted_devices"
    DEVICE_UPDATES = ["_async_update_device"]

    class ChildDeviceEntry:
        """The class of no device."""

    def get_device(hass: HomeAssistant, device_id: str) -> dr.DeviceEntry | None:
        """Return a device, but not one made up for an id from before a split."""
        return dr.async_get(hass).devices.get(device_id)
