"""Registry writes that the public methods do not offer.

A device is created by a synchronous call, so the child has already chosen its id.
The public way for a new device to get a given id is to have had it before.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.util import dt as dt_util

from .releases import DELETED_DEVICES, Undefined


def _deleted(registry: dr.DeviceRegistry) -> dr.DeletedDeviceRegistryItems:
    deleted: dr.DeletedDeviceRegistryItems = getattr(registry, DELETED_DEVICES)
    return deleted


def deleted_devices(registry: dr.DeviceRegistry) -> dict[str, dr.DeletedDeviceEntry]:
    """Return the devices of the past, by id."""
    return _deleted(registry).data


def deleted_rows(registry: er.EntityRegistry) -> list[er.DeletedRegistryEntry]:
    """Return the entity rows of the past."""
    return list(registry.deleted_entities.values())


def forget_device(hass: HomeAssistant, device_id: str) -> None:
    """Drop a device of the past. The write that needs its room saves the registry."""
    _deleted(dr.async_get(hass)).pop(device_id, None)


def forget_row(hass: HomeAssistant, key: tuple[str, str, str]) -> None:
    """Drop an entity row of the past, likewise."""
    er.async_get(hass).deleted_entities.pop(key, None)


@contextmanager
def proposing(
    registry: dr.DeviceRegistry, device_id: str, fields: dict[str, Any]
) -> Iterator[None]:
    """Within this, a device created with these fields gets this id and area."""
    deleted = _deleted(registry)
    if device_id in deleted or registry.async_get(device_id):
        yield
        return
    now = dt_util.utcnow()
    deleted[device_id] = dr.DeletedDeviceEntry(
        config_entry_id=fields["config_entry_id"],
        config_subentry_id=fields["config_subentry_id"],
        area_id=fields["area_id"],
        connections=fields.get("connections", set()),
        created_at=now,
        disabled_by=Undefined,
        id=device_id,
        identifiers=fields["identifiers"],
        labels=set(),
        modified_at=now,
        name_by_user=None,
        orphaned_timestamp=None,
    )
    try:
        yield
    finally:
        deleted.pop(device_id, None)


def update_row(registry: er.EntityRegistry, entity_id: str, **changes: Any) -> None:
    """Update any fields of a row, as one change."""
    registry._async_update_entity(entity_id, **changes)
