"""The replica of the child's own devices."""

from typing import Any

from homeassistant.core import Event, callback
from homeassistant.helpers import device_registry as dr

from sandbox_protocol.messages.registries import devices_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.fields import DEVICE, fields_of

from ...ha.registries import put_device
from ...ha.releases import AnyDeviceEntry, Undefined, get_device
from ..base import Feature
from ..shared_home.others import RecordReplica
from .replica import (
    PendingWrites,
    area_name,
    build_deleted,
    build_device,
    changed,
    learn_area,
)


class DeviceReplica(Feature):
    """Sends the integration's writes up, and takes main's copies."""

    others = needs(RecordReplica)

    def register(self) -> None:
        """Follow the registry on both sides."""
        self._pending = PendingWrites()
        self._known: dict[str, AnyDeviceEntry] = {}
        self.channel.on_push(pb.Device, self._on_device)
        self.hass.bus.async_listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, self._on_updated)

    @callback
    def _on_updated(self, event: Event[dr.EventDeviceRegistryUpdatedData]) -> None:
        self.write(event.data["device_id"])

    def write(self, device_id: str | None) -> None:
        """Send whatever main does not know yet about a device."""
        if device_id is None or device_id in self.others.devices:
            return
        known, device = self._known.get(device_id), get_device(self.hass, device_id)
        if device is known:
            return
        message = pb.WriteDevice(device_id=device_id)
        if device is None:
            del self._known[device_id]
        else:
            self._known[device_id] = device
            message.is_new = type(known) is not type(device)
            old = {} if message.is_new else fields_of(known, Undefined)
            if not (changes := changed(DEVICE, old, fields_of(device, Undefined))):
                return
            self.write(changes.get("via_device_id") or changes.get("parent_device_id"))
            message.changes = self.values.encode(changes, lenient=True)
            message.area_name = area_name(self.hass, changes.get("area_id"))
        message.serial = self._pending.write(device_id)
        self.channel.push(message)

    def _on_device(self, message: pb.Device) -> None:
        device_id = message.device_id
        if not self._pending.is_current(device_id, message.seen):
            return
        registry = dr.async_get(self.hass)
        old = get_device(self.hass, device_id)
        if not message.HasField("fields"):
            self._known.pop(device_id, None)
            if old:
                registry.async_remove_device(device_id)
            return
        fields = self.values.decode(message.fields)
        if message.deleted:
            put_device(registry, build_deleted(dr.DeletedDeviceEntry, fields))
            return
        self._known[device_id] = device = build_device(fields)
        learn_area(self.hass, device.area_id, message.area_name)
        put_device(registry, device)
        if old and (changes := changed(DEVICE, fields, fields_of(old, Undefined))):
            data: Any = {"action": "update", "device_id": device_id, "changes": changes}
            self.hass.bus.async_fire(dr.EVENT_DEVICE_REGISTRY_UPDATED, data)
