"""Keeps the child's replica of its devices, and takes its writes to them."""

from functools import partial
import re
from typing import Any

from homeassistant.core import Event
from homeassistant.helpers import device_registry as dr

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.registries import devices_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.fields import DEVICE, fields_of
from sandbox_protocol.text import one_line

from ...ha.registries import deleted_devices, forget_device, proposing
from ...ha.releases import (
    AnyDeviceEntry,
    ChildDeviceEntry,
    Undefined,
    async_child_entries_for_config_entry,
)
from ...model.limits import MAX_DEVICES
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.entries import EntryMirror
from .quota import Quota
from .registry_fields import DEVICE_FIELDS, typed

_DEVICE_ID = re.compile(r"[0-9a-f]{32}")

# The update methods take these under another name.
_REPLACED = ("config_entry_id", "config_subentry_id", "connections", "identifiers")
# These are the user's, and a device that returns gets them back from main's records.
_SETTINGS = ("area_id", "labels", "name_by_user")
# Main derives these from the entry and the parent device by itself.
_DERIVED = ("config_entry", "device")


class DeviceMirror(Feature):
    """Main's half of the child's devices."""

    # A device names its entry.
    _after_entries = needs(EntryMirror)

    def register(self) -> None:
        """Follow the registry on both sides."""
        self._quota = Quota[str](
            "devices", MAX_DEVICES, partial(forget_device, self.hass)
        )
        self._seen = 0
        self._sent: set[str] = set()
        self._writing: str | None = None
        self.peer.on_push(pb.WriteDevice, self._on_write)
        self.listen(dr.EVENT_DEVICE_REGISTRY_UPDATED, self._on_updated)

    @property
    def _registry(self) -> dr.DeviceRegistry:
        return dr.async_get(self.hass)

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the integration's devices, past and present."""
        entry_ids = {
            each.entry_id
            for each in self.hass.config_entries.async_entries(hosted.domain)
        }
        for past in deleted_devices(self._registry).values():
            if past.config_entry_id in entry_ids or past.domain == hosted.domain:
                fields = self.values.encode(fields_of(past, Undefined))
                self._quota.note(past.id, len(fields))
                self._quota.retire(past.id)
                self.peer.push(
                    pb.Device(device_id=past.id, fields=fields, deleted=True)
                )
        for entry_id in entry_ids:
            for device in (
                *dr.async_entries_for_config_entry(self._registry, entry_id),
                *async_child_entries_for_config_entry(self._registry, entry_id),
            ):
                self._send(device.id)

    async def async_close(self) -> None:
        """Let the next process register its devices afresh."""
        for domain in self.integrations:
            for entry in self.hass.config_entries.async_entries(domain):
                self._registry.async_config_entry_unloaded(entry.entry_id)

    def _on_updated(self, event: Event[dr.EventDeviceRegistryUpdatedData]) -> None:
        device_id = event.data["device_id"]
        if device_id != self._writing and (
            device_id in self._sent or self.authority.own_device(device_id)
        ):
            self._send(device_id)

    def _send(self, device_id: str) -> None:
        message = pb.Device(device_id=device_id, seen=self._seen)
        if device := self.authority.own_device(device_id):
            self._sent.add(device_id)
            message.fields = self.values.encode(fields_of(device, Undefined))
            message.area_name = self.area_name(device.area_id)
            self._quota.note(device_id, len(message.fields))
        else:
            self._sent.discard(device_id)
            self._quota.retire(device_id)
        self.peer.push(message)

    def _on_write(self, message: pb.WriteDevice) -> None:
        self._seen = message.serial
        device_id = self._writing = message.device_id
        try:
            if not message.HasField("changes"):
                if self.authority.own_device(device_id):
                    self._registry.async_remove_device(device_id)
            elif message.is_new:
                self._create(device_id, self._changes(message))
            elif device := self.authority.own_device(device_id):
                self._update(device, self._changes(message))
        finally:
            self._writing = None
            self._send(device_id)

    def _changes(self, message: pb.WriteDevice) -> dict[str, Any]:
        size = self._quota.size_of(message.device_id) + len(message.changes)
        self._quota.require_room(message.device_id, size)
        changes = typed(self.storable(message.changes, DEVICE), DEVICE_FIELDS)
        if "config_entry_id" in changes:
            self.authority.require_entry(changes["config_entry_id"])
        self.authority.require_known_device(changes.get("via_device_id"))
        self.authority.require_device(changes.get("parent_device_id"))
        if changes.get("disabled_by") in _DERIVED:
            del changes["disabled_by"]
        if "area_id" in changes:
            changes["area_id"] = self.area_id(message.area_name)
        return changes

    def _create(self, device_id: str, fields: dict[str, Any]) -> None:
        is_free = self.authority.may_create_device(device_id)
        if not is_free or not _DEVICE_ID.fullmatch(device_id):
            raise ProtocolError(f"Device id {one_line(device_id)} is not free")
        # Some releases name a new device after its entry once any detail is given.
        is_new = self.authority.own_device(device_id) is None
        arguments = {
            name: value
            for name, value in fields.items()
            if name not in _SETTINGS and not (is_new and value is None)
        }
        if arguments.get("disabled_by") is None:
            arguments.pop("disabled_by", None)
        with proposing(self._registry, device_id, fields):
            if "parent_device_id" in fields:
                self._registry.async_get_or_create_child(**arguments)
            else:
                self._registry.async_get_or_create(**arguments)

    def _update(self, device: AnyDeviceEntry, changes: dict[str, Any]) -> None:
        arguments = {f"new_{k}" if k in _REPLACED else k: v for k, v in changes.items()}
        if isinstance(device, ChildDeviceEntry):
            self._registry.async_update_child_device(device.id, **arguments)
        else:
            self._registry.async_update_device(device.id, **arguments)
