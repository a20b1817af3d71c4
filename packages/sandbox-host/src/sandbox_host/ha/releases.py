"""What differs between the supported releases, under the newest one's names.

Each is found by looking for it, and says which is the oldest supported release that
has it. Types are checked against the newest. Booting imports this module, so it
imports no component.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from homeassistant import core, loader
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import FlowHandler
from homeassistant.helpers import (
    device_registry as dr,
    entity_registry as er,
    target,
    typing as hass_typing,
)

__all__ = [
    "AnyDeviceEntry",
    "ChildDeviceEntry",
    "Undefined",
    "async_child_entries_for_config_entry",
    "async_clear_custom_components_cache",
    "async_entries_for_parent_device",
    "vol",
]

# From 2026.10, importing Home Assistant makes this a name for probatio.
if TYPE_CHECKING:
    import probatio as vol
else:
    import voluptuous as vol

# 2026.12
if TYPE_CHECKING or hasattr(hass_typing, "Undefined"):
    from homeassistant.helpers.typing import Undefined
else:
    Undefined = hass_typing.UNDEFINED


@core.callback
def async_noop() -> None:
    """Do nothing. Home Assistant has its own from 2026.12."""


# 2026.12
if TYPE_CHECKING or hasattr(loader, "async_clear_custom_components_cache"):
    from homeassistant.loader import async_clear_custom_components_cache
else:

    def async_clear_custom_components_cache(hass: HomeAssistant) -> None:
        """Have the loader look for custom integrations again."""
        hass.data.pop(loader.DATA_CUSTOM_COMPONENTS, None)


def friendly_name(hass: HomeAssistant, row: er.RegistryEntry) -> str:
    """Return the name that an entity's state has."""
    # 2026.10
    if TYPE_CHECKING or hasattr(er, "async_get_legacy_friendly_name"):
        return er.async_get_legacy_friendly_name(hass, row)
    return er.async_get_full_entity_name(hass, row)


def excluded_entity_ids(hass: HomeAssistant, named: target.TargetSelection) -> set[str]:
    """Return the entities that a target excludes."""
    # 2026.11
    if TYPE_CHECKING or hasattr(target, "async_extract_excluded_entity_ids"):
        return target.async_extract_excluded_entity_ids(hass, named)
    return set()


# 2026.10
ABORTS_NAME_A_DOMAIN = (
    "translation_domain" in FlowHandler.async_abort.__code__.co_varnames
)

# 2026.10. The registry's collections became private at the same time.
HAS_CHILD_DEVICES = hasattr(dr, "ChildDeviceEntry")

if TYPE_CHECKING or HAS_CHILD_DEVICES:
    from homeassistant.helpers.device_registry import (
        AnyDeviceEntry,
        ChildDeviceEntry,
        async_child_entries_for_config_entry,
        async_entries_for_parent_device,
    )

    DELETED_DEVICES = "_deleted_devices"
    device_area_id = dr.async_get_effective_area_id
    row_area_id = er.async_get_effective_area_id

    def get_device(hass: HomeAssistant, device_id: str) -> AnyDeviceEntry | None:
        """Return a device, but not one made up for an id from before a split."""
        return dr.async_get(hass).async_get(device_id, include_composite_devices=False)

    def every_device(hass: HomeAssistant) -> Iterable[AnyDeviceEntry]:
        """Return all devices."""
        registry = dr.async_get(hass)
        return (*registry.devices, *registry.child_devices)

    def entry_of_device(
        hass: HomeAssistant, device_id: str, domain: str
    ) -> ConfigEntry | None:
        """Return a device's entry, if that is one of an integration's."""
        return dr.async_get_device_and_config_entry_for_domain(
            hass, device_id, domain=domain
        )[1]

else:
    AnyDeviceEntry = dr.DeviceEntry
    DELETED_DEVICES = "deleted_devices"

    class ChildDeviceEntry:
        """The class of no device."""

    def _no_devices(registry: dr.DeviceRegistry, key: str) -> list[Any]:
        return []

    async_child_entries_for_config_entry = async_entries_for_parent_device = _no_devices

    def device_area_id(hass: HomeAssistant, device: dr.DeviceEntry) -> str | None:
        """Return the area that a device is in."""
        return device.area_id

    def row_area_id(hass: HomeAssistant, row: er.RegistryEntry) -> str | None:
        """Return the area that an entity or its device is in."""
        device = dr.async_get(hass).async_get(row.device_id or "")
        return row.area_id or (device.area_id if device else None)

    def get_device(hass: HomeAssistant, device_id: str) -> dr.DeviceEntry | None:
        """Return a device, but not one made up for an id from before a split."""
        return dr.async_get(hass).devices.get(device_id)

    def every_device(hass: HomeAssistant) -> Iterable[dr.DeviceEntry]:
        """Return all devices."""
        return tuple(dr.async_get(hass).devices.values())

    def entry_of_device(
        hass: HomeAssistant, device_id: str, domain: str
    ) -> ConfigEntry | None:
        """Return a device's entry, if that is one of an integration's."""
        device = dr.async_get(hass).async_get(device_id)
        entry_ids = device.config_entries if device else ()
        entries = hass.config_entries.async_entries(domain)
        return next((each for each in entries if each.entry_id in entry_ids), None)
