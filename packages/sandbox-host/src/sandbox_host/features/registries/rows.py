"""Keeps the child's replica of its entity rows, and takes its writes to them."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from homeassistant.core import Event
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.json import json_bytes

from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.messages.registries import rows_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.fields import (
    NEW_ROW,
    ROW,
    differing,
    fields_of,
    filled_fields,
    only_gains_exposure,
)

from ...ha.registries import deleted_rows, forget_row, update_row
from ...ha.releases import Undefined
from ...model.limits import MAX_ROWS
from ..base import Feature, require_fields, require_size, require_storable
from ..hosted import HostedIntegration
from .devices import DeviceMirror
from .late_notes import LateNotes
from .quota import Quota
from .registry_fields import ROW_FIELDS, typed

type Key = tuple[str, str, str]

_GIVEN_AS_THEY_ARE = frozenset(NEW_ROW) - {"config_entry_id", "options"}
# The quota counts a patch as if it only added, so a row soon goes whole again.
_MAX_PATCHED_BYTES = 512
_DERIVED = (er.RegistryEntryDisabler.CONFIG_ENTRY, er.RegistryEntryDisabler.DEVICE)


def _key(row: er.RegistryEntry | er.DeletedRegistryEntry) -> Key:
    return (row.domain, row.platform, row.unique_id)


def _beyond(row: er.RegistryEntry, order: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that turn an order into the row that came of it."""
    fields = filled_fields(row)
    for name, given in order.items():
        if fields.setdefault(name, getattr(row, name)) == given:
            del fields[name]
    return fields


@dataclass(slots=True)
class _Copy:
    """What the child has of a row."""

    row: er.RegistryEntry
    patched: int
    """The bytes of the patches since it went whole."""
    key: bytes


class RowMirror(Feature):
    """Main's half of the child's rows in the entity registry."""

    # A row names its entry and its device.
    _after_devices = needs(DeviceMirror)

    def register(self) -> None:
        """Follow the registry on both sides."""
        self._quota = Quota[Key](
            "registry entries", MAX_ROWS, partial(forget_row, self.hass)
        )
        self._seen = 0
        self._sent: dict[str, Key] = {}
        self._copies: dict[Key, _Copy] = {}
        self._writing: Key | None = None
        # The rows whose write is yet to be answered. A later copy does that too.
        self._owed: set[Key] = set()
        self._notes = LateNotes(self._send)
        self.subscriptions.append(self._notes.close)
        self.peer.before_reply(self._send_owed)
        self.peer.on_push(pb.WriteRow, self._on_write)
        self.listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_updated)

    @property
    def _registry(self) -> er.EntityRegistry:
        # Not kept, since an integration's tests may replace it.
        return er.async_get(self.hass)

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the integration's rows, past and present."""
        for past in deleted_rows(self._registry):
            if past.platform == hosted.domain:
                fields = self.values.encode(fields_of(past, Undefined))
                self._quota.note(_key(past), len(fields))
                self._quota.retire(_key(past))
                self.peer.push(
                    pb.Row(
                        key=self.values.encode(_key(past)), fields=fields, deleted=True
                    )
                )
        for row in self._registry.entities.values():
            if row.platform == hosted.domain:
                self._send(_key(row))

    def get(self, key: Key) -> er.RegistryEntry | None:
        """Return the row with a key."""
        rows = self._registry.entities
        entity_id = rows.get_entity_id(key)
        return rows[entity_id] if entity_id else None

    def _on_updated(self, event: Event[Any]) -> None:
        entity_id = event.data["entity_id"]
        sent = self._sent.pop(event.data.get("old_entity_id", entity_id), None)
        row = self._registry.async_get(entity_id)
        key = _key(row) if row and row.platform in self.integrations else sent
        if not key or key == self._writing:
            return
        changes = event.data.get("changes", {})
        if (
            row
            and changes.keys() == {"options"}
            and only_gains_exposure(changes["options"], row.options)
            and self._notes.hold(key)
        ):
            self._sent[entity_id] = key
        else:
            self._send(key)

    def _send_owed(self) -> None:
        while self._owed:
            self._send(self._owed.pop())

    def _send(self, key: Key, order: dict[str, Any] | None = None) -> None:
        """Send a row as it is now. `order` has the fields that the child just gave."""
        self._owed.discard(key)
        last = self._copies.pop(key, None)
        encoded = last.key if last else self.values.encode([*key])
        message = pb.Row(key=encoded, seen=self._seen)
        if (row := self.get(key)) is None:
            self._quota.retire(key)
            self.peer.push(message)
            return
        self._sent[row.entity_id] = key
        patched, unsent = 0, 0
        if last and (data := self._patch(row, last)):
            message.is_patch = True
            patched, unsent = last.patched + len(data), self._quota.size_of(key)
        elif order and not last:
            message.is_as_ordered = True
            data = self.values.encode(_beyond(row, order), lenient=True)
            unsent = self._quota.size_of(key)
        else:
            data = self.values.encode(filled_fields(row), lenient=True)
        self._quota.note(key, unsent + len(data))
        message.fields = data
        if row.area_id:
            message.area_name = self.area_name(row.area_id)
        self.peer.push(message)
        self._copies[key] = _Copy(row, patched, encoded)

    def _patch(self, row: er.RegistryEntry, last: _Copy) -> bytes | None:
        data = self.values.encode(differing(row, last.row), lenient=True)
        return data if last.patched + len(data) <= _MAX_PATCHED_BYTES else None

    def _on_write(self, message: pb.WriteRow) -> None:
        self._seen = message.serial
        require_size("A unique id", len(message.key), MAX_RECORD_BYTES)
        domain, platform, unique_id = self.values.decode(message.key)
        self.authority.require_integration(platform)
        key = new_key = self._writing = (domain, platform, unique_id)
        row, may_wait, order = self.get(key), False, None
        try:
            if not message.HasField("changes"):
                if row:
                    self._registry.async_remove(row.entity_id)
                return
            size = self._quota.size_of(key) + len(message.changes)
            self._quota.require_room(key, size)
            changes = self.values.decode_dict(acceptable(message.changes))
            if capabilities := changes.get("capabilities"):
                # They are attributes too, and an odd one must not cost the entity.
                changes["capabilities"] = self._storable(capabilities)
            new_key = (domain, platform, changes.get("unique_id", unique_id))
            if message.is_new:
                self._create(key, self._checked(changes, message.area_name))
                if message.is_ordered and not row:
                    self._notes.expect(key)
                    self._quota.note(key, len(message.changes))
                    order = changes
            elif row:
                self._update(row, self._checked(changes, message.area_name))
                # A new entity's first state follows, and makes main add options too.
                may_wait = changes.keys() == {"options"}
        finally:
            self._writing = None
            if new_key != key:
                # The child first hears of the key that has no row.
                first, key = (new_key, key) if self.get(key) else (key, new_key)
                self._send(first)
            if may_wait:
                if not self._owed:
                    self.hass.loop.call_soon(self._send_owed)
                self._owed.add(key)
            else:
                self._send(key, order)

    def _storable(self, value: Any) -> Any:
        with suppress(TypeError):
            json_bytes(value)
            return value
        return self.values.shown.decode(self.values.encode(value))

    def _checked(self, given: dict[str, Any], area_name: str) -> dict[str, Any]:
        require_fields(given, ROW)
        changes = typed(given, ROW_FIELDS)
        if changes.get("config_entry_id") is not None:
            self.authority.require_entry(changes["config_entry_id"])
        self.authority.require_known_device(changes.get("device_id"))
        if changes.get("disabled_by") in _DERIVED:
            changes["disabled_by"] = None
        if "area_id" in changes:
            changes["area_id"] = self.area_id(area_name)
        return changes

    def _create(self, key: Key, fields: dict[str, Any]) -> None:
        self.authority.require_entity_domain(key[1], key[0])
        if type(key[2]) is not str:
            require_storable({"unique_id": key[2]})
        entry_id = fields.get("config_entry_id")
        given: dict[str, Any] = {name: fields.get(name) for name in _GIVEN_AS_THEY_ARE}
        self._registry.async_get_or_create(
            *key,
            config_entry=self.authority.require_entry(entry_id) if entry_id else None,
            get_initial_options=lambda: fields.get("options"),
            **given,
        )

    def _update(self, row: er.RegistryEntry, changes: dict[str, Any]) -> None:
        for name in changes.keys() & ("entity_id", "unique_id"):
            changes[f"new_{name}"] = changes.pop(name)
        if "options" in changes:
            options = {**row.options, **changes["options"]}
            changes["options"] = {k: v for k, v in options.items() if v is not None}
        if "config_entry_id" in changes:
            changes.setdefault("config_subentry_id", row.config_subentry_id)
        update_row(self._registry, row.entity_id, **changes)
