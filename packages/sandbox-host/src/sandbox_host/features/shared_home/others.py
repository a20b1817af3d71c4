"""Shows a child the rows, devices and areas behind what it may read."""

import asyncio
from functools import partial
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import Event, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol.messages.shared_home import others_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind

from ...ha.releases import async_entries_for_parent_device
from ..base import Feature
from ..registries.rows import RowMirror
from .other_records import Key, every_key, find, is_in, named_by, shown_fields
from .reading import StateFeed

# Each registry's event, and the field of it that has the record's id.
_EVENTS: tuple[tuple[Any, pb.RecordKind.ValueType, str], ...] = (
    (lr.EVENT_LABEL_REGISTRY_UPDATED, pb.RECORD_KIND_LABEL, "label_id"),
    (fr.EVENT_FLOOR_REGISTRY_UPDATED, pb.RECORD_KIND_FLOOR, "floor_id"),
    (ar.EVENT_AREA_REGISTRY_UPDATED, pb.RECORD_KIND_AREA, "area_id"),
    (dr.EVENT_DEVICE_REGISTRY_UPDATED, pb.RECORD_KIND_DEVICE, "device_id"),
)
# A change to one of these can take entities into a scope, or out of it.
_PLACING = frozenset({"area_id", "labels", "parent_device_id"})


class RecordFeed(Feature):
    """Sends each change at once, and goes through all when one may reach further."""

    _states = needs(StateFeed)
    # A record that stops being the child's own is taken back before it is shown.
    _after_rows = needs(RowMirror)

    def register(self) -> None:
        """Follow the registries."""
        self._shown: dict[Key, Any] = {}
        self._row_ids: dict[str, str] = {}
        self._review: asyncio.Handle | None = None
        self.peer.on_push(pb.HideEntity, self._on_hide)
        self.listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_row_updated)
        for event_type, kind, field in _EVENTS:
            self.listen(event_type, partial(self._on_updated, kind, field))
        self.subscriptions += (
            self._cancel_review,
            async_dispatcher_connect(
                self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry
            ),
        )

    def grants_changed(self) -> None:
        """Show all that is granted and withdraw the rest, records before states."""
        self._cancel_review()
        scope, wanted = self.authority.scope(Kind.READ), set[Key]()
        for key in every_key(self.hass) if scope else ():
            if is_in(self.hass, scope, key):
                self._show(key, wanted)
        for key in sorted(self._shown.keys() - wanted, reverse=True):
            self._withdraw(key)
        self._states.review_all()

    def _review_soon(self) -> None:
        if self._review is None:
            self._review = self.hass.loop.call_soon(self.grants_changed)

    def _cancel_review(self) -> None:
        if self._review:
            self._review.cancel()
            self._review = None

    def _on_row_updated(self, event: Event[Any]) -> None:
        if self.authority.scope(Kind.READ):
            entity_id = event.data["entity_id"]
            row = er.async_get(self.hass).entities.get(entity_id)
            if row_id := row.id if row else self._row_ids.get(entity_id):
                self._refresh(Key(pb.RECORD_KIND_ROW, row_id))
            # The state of an entity that is removed goes with an event of its own.
            if row:
                self._states.review(entity_id)

    def _on_updated(
        self, kind: pb.RecordKind.ValueType, field: str, event: Event[Any]
    ) -> None:
        scope = self.authority.scope(Kind.READ)
        if scope and (record_id := event.data.get(field)):
            self._refresh(Key(kind, record_id))
            # Only a device's event says what has changed.
            if (
                not scope.is_everything
                and event.data["action"] == "update"
                and not _PLACING.isdisjoint(event.data.get("changes", _PLACING))
                and not self._is_all_own(record_id)
            ):
                self._review_soon()

    def _is_all_own(self, device_id: str) -> bool:
        """Return whether moving a device, as a child can, moves only its entities."""
        if self.authority.own_device(device_id) is None:
            return False
        children = async_entries_for_parent_device(dr.async_get(self.hass), device_id)
        return all(
            row.platform in self.integrations
            for each in (device_id, *(child.id for child in children))
            for row in er.async_entries_for_device(er.async_get(self.hass), each, True)
        )

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if self.authority.scope(Kind.READ):
            self._refresh(Key(pb.RECORD_KIND_ENTRY, entry.entry_id))

    def _refresh(self, key: Key) -> None:
        """Bring one record up to date."""
        scope, old = self.authority.scope(Kind.READ), self._shown.get(key)
        is_behind = old is not None and key.kind != pb.RECORD_KIND_ROW
        kept = set[Key]()
        if is_behind or is_in(self.hass, scope, key):
            self._show(key, kept)
        if old is None:
            return
        if key not in kept:
            self._withdraw(key)
        if not (scope.is_everything or kept.issuperset(named_by(key, old))):
            self._review_soon()

    def _show(self, key: Key, seen: set[Key]) -> None:
        """Send a record, after those that it names, unless the child has it."""
        if key in seen or (record := find(self.hass, key)) is None:
            return
        if self._is_own(key, record):
            return
        seen.add(key)
        for other in named_by(key, record):
            self._show(other, seen)
        old = self._shown.get(key)
        if old is record or (key.kind == pb.RECORD_KIND_ENTRY and old == record):
            return
        self._shown[key] = record
        if key.kind == pb.RECORD_KIND_DEVICE:
            self.authority.shown_devices.add(key.id)
        elif key.kind == pb.RECORD_KIND_ROW:
            self._row_ids.pop(old.entity_id if old else "", None)
            self._row_ids[record.entity_id] = key.id
        fields = self.values.encode(shown_fields(key, record), lenient=True)
        self.peer.push(pb.ShowRecord(kind=key.kind, id=key.id, fields=fields))

    def _withdraw(self, key: Key) -> None:
        old = self._shown.pop(key)
        if key.kind == pb.RECORD_KIND_DEVICE:
            self.authority.shown_devices.discard(key.id)
        elif key.kind == pb.RECORD_KIND_ROW:
            self._row_ids.pop(old.entity_id, None)
        is_removed = find(self.hass, key) is None
        self.peer.push(pb.ShowRecord(kind=key.kind, id=key.id, is_removed=is_removed))

    def _is_own(self, key: Key, record: Any) -> bool:
        if key.kind == pb.RECORD_KIND_ROW:
            return record.platform in self.integrations
        if key.kind == pb.RECORD_KIND_ENTRY:
            return record["domain"] in self.integrations
        is_device = key.kind == pb.RECORD_KIND_DEVICE
        return is_device and self.authority.own_device(key.id) is not None

    def _on_hide(self, message: pb.HideEntity) -> None:
        authority, entity_id = self.authority, message.entity_id
        if not authority.scope(Kind.CONTROL).has_entity(entity_id):
            authority.ask(message.integration, Kind.CONTROL, entity_id)
            return
        registry, hider = er.async_get(self.hass), er.RegistryEntryHider.INTEGRATION
        row = registry.entities.get(entity_id)
        # What the user has hidden stays so.
        if row and row.hidden_by in (None, hider):
            registry.async_update_entity(
                entity_id, hidden_by=hider if message.hidden else None
            )
