"""Records put into the registries whole.

The public methods choose ids and derive fields. A replica takes main's as they are.
"""

from homeassistant.helpers import device_registry as dr, entity_registry as er

NEEDS = (
    "homeassistant.helpers.device_registry:DeviceRegistry._child_devices",
    "homeassistant.helpers.device_registry:DeviceRegistry._deleted_devices",
    "homeassistant.helpers.device_registry:DeviceRegistry._devices",
    "homeassistant.helpers.entity_registry:EntityRegistry.deleted_entities",
)


def put_device(
    registry: dr.DeviceRegistry, device: dr.AnyDeviceEntry | dr.DeletedDeviceEntry
) -> None:
    """Store a device in place of any other with its id."""
    if isinstance(device, dr.DeletedDeviceEntry):
        registry._deleted_devices[device.id] = device
        return
    registry._deleted_devices.pop(device.id, None)
    if isinstance(device, dr.ChildDeviceEntry):
        registry._devices.pop(device.id, None)
        registry._child_devices[device.id] = device
    else:
        registry._child_devices.pop(device.id, None)
        registry._devices[device.id] = device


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
