"""Records put into the registries whole.

The public methods choose ids and derive fields. A replica takes main's as they are.
"""

from homeassistant.helpers import device_registry as dr, entity_registry as er

from .releases import DELETED_DEVICES, DEVICES, AnyDeviceEntry


def never_save(*registries: dr.DeviceRegistry | er.EntityRegistry) -> None:
    """Spare replicas the timer of each write, and the JSON that each record keeps."""
    for registry in registries:
        vars(registry)["async_schedule_save"] = lambda: None


def put_device(
    registry: dr.DeviceRegistry, device: AnyDeviceEntry | dr.DeletedDeviceEntry
) -> None:
    """Store a device in place of any other with its id."""
    deleted = getattr(registry, DELETED_DEVICES)
    if isinstance(device, dr.DeletedDeviceEntry):
        deleted[device.id] = device
        return
    deleted.pop(device.id, None)
    for kind, name in DEVICES.items():
        if not isinstance(device, kind):
            getattr(registry, name).pop(device.id, None)
    getattr(registry, DEVICES[type(device)])[device.id] = device


def drop_device(registry: dr.DeviceRegistry, device_id: str) -> None:
    """Forget a device, and leave its entities as they are."""
    for name in DEVICES.values():
        getattr(registry, name).pop(device_id, None)


def put_row(
    registry: er.EntityRegistry,
    row: er.RegistryEntry | er.DeletedRegistryEntry,
    replaces: er.RegistryEntry | None = None,
) -> None:
    """Store an entity's row."""
    key = (row.domain, row.platform, row.unique_id)
    if isinstance(row, er.DeletedRegistryEntry):
        registry.deleted_entities[key] = row
        return
    registry.deleted_entities.pop(key, None)
    if replaces and replaces.entity_id != row.entity_id:
        del registry.entities[replaces.entity_id]
    registry.entities[row.entity_id] = row
