"""The replica of the child's own rows in the entity registry."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import attr
from homeassistant.core import Event, callback
from homeassistant.helpers import device_registry as dr, entity_registry as er

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.registries import rows_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.fields import (
    NEW_ROW,
    ROW,
    blank_fields,
    differing,
    fields_of,
    only_gains_exposure,
)

from ...ha.registries import never_save, put_row
from ...ha.releases import Undefined
from ..base import Feature
from ..reporting.refusals import RefusalReporter
from ..shared_home.others import RecordReplica
from .devices import DeviceReplica
from .orders import Key, RowOrders
from .replica import PendingWrites, area_name, build_deleted, learn_area, same

_BLANK = blank_fields(er.RegistryEntry)
_new_fields = attrgetter(*NEW_ROW)


def key_of(row: er.RegistryEntry) -> Key:
    """Return what identifies a row on both sides."""
    return (row.domain, row.platform, row.unique_id)


def _changes(row: er.RegistryEntry, other: er.RegistryEntry) -> dict[str, Any]:
    """Return the fields of a row that cross, and are not as in another."""
    return {
        name: value
        for name, value in differing(row, other).items()
        if name in ROW and not same(value, getattr(other, name))
    }


class RowReplica(Feature):
    """Sends the integration's writes up, and takes main's copies."""

    devices = needs(DeviceReplica)
    others = needs(RecordReplica)
    refusals = needs(RefusalReporter)

    def register(self) -> None:
        """Follow the registry on both sides."""
        self.take_quietly: Callable[[er.RegistryEntry], bool] = lambda _: False
        """Is offered a row that differs in nothing but what only main acts on."""
        self._pending = PendingWrites()
        # Each row as main knows it, by its entity id here.
        self._known: dict[str, er.RegistryEntry] = {}
        # Main's last copy of each, whether or not it was taken.
        self._copies: dict[Key, er.RegistryEntry] = {}
        self.others.make_room = self._make_room
        self.channel.on_push(pb.Row, self._on_row)
        self.hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_updated)

    async def async_start(self) -> None:
        """Leave to main the saving, and the making of a long list's rows."""
        registry = er.async_get(self.hass)
        never_save(registry, dr.async_get(self.hass))
        self.orders = RowOrders(registry, self._order)

    def get(self, key: Key) -> er.RegistryEntry | None:
        """Return the row with a key."""
        rows = er.async_get(self.hass).entities
        entity_id = rows.get_entity_id(key)
        return rows[entity_id] if entity_id else None

    @callback
    def _on_updated(self, event: Event[Any]) -> None:
        entity_id = event.data["entity_id"]
        if entity_id not in self._known and (
            known := self._known.pop(event.data.get("old_entity_id"), None)
        ):
            self._known[entity_id] = known
        self.write(entity_id)

    def write(self, entity_id: str) -> None:
        """Send whatever main does not know yet about a row."""
        known = self._known.get(entity_id)
        row = er.async_get(self.hass).entities.data.get(entity_id)
        if known and (row is None or row.id != known.id):
            del self._known[entity_id]
            self._send(known, known, None)
            known = None
        if row is None or row is known:
            return
        if row.platform not in self.context.hosted:
            return
        self._known[entity_id] = row
        if known:
            changes = _changes(row, known)
        elif key_of(row) in self.orders.open:
            return
        else:
            given = zip(NEW_ROW, _new_fields(row), strict=True)
            changes = {name: value for name, value in given if value is not None}
        if changes:
            if known and "options" in changes:
                # Others on main keep options in the same row, so name only ours.
                before, after = known.options, row.options
                domains = {*before, *after}
                changes["options"] = {
                    d: after.get(d) for d in domains if before.get(d) != after.get(d)
                }
            self.devices.write(row.device_id)
            self._send(known, row, changes)

    def _order(self, key: Key, fields: dict[str, Any]) -> bool:
        self.devices.write(fields.get("device_id"))
        try:
            self._push(key, key, fields, is_new=True, is_ordered=True)
        except EncodeError:
            return False
        return True

    def _send(
        self,
        known: er.RegistryEntry | None,
        row: er.RegistryEntry,
        changes: dict[str, Any] | None,
    ) -> None:
        try:
            self._push(key_of(known or row), key_of(row), changes, is_new=not known)
        except EncodeError as err:
            self.refusals.report(
                row.platform, f"The registry entry of {row.entity_id}", err
            )

    def _push(
        self,
        key: Key,
        new_key: Key,
        changes: dict[str, Any] | None,
        *,
        is_new: bool,
        is_ordered: bool = False,
    ) -> None:
        message = pb.WriteRow(
            key=self.values.encode([*key]), is_new=is_new, is_ordered=is_ordered
        )
        if changes is not None:
            message.changes = self.values.encode(changes, lenient=True)
            if area_id := changes.get("area_id"):
                message.area_name = area_name(self.hass, area_id)
        message.serial = self._pending.write(key, new_key)
        self.channel.push(message)

    def _on_row(self, message: pb.Row) -> None:
        key = tuple(self.values.decode(message.key))
        registry, old = er.async_get(self.hass), self.get(key)
        is_current = self._pending.is_current(key, message.seen)
        last = self._copies.pop(key, None)
        given = self.orders.open[key] if message.is_as_ordered else {}
        ordered = self.orders.close(key) if is_current else None
        if not message.HasField("fields"):
            if old and is_current:
                self._known.pop(old.entity_id, None)
                registry.async_remove(old.entity_id)
            return
        fields = self.values.decode(message.fields)
        if message.deleted:
            if is_current:
                put_row(registry, build_deleted(er.DeletedRegistryEntry, fields))
            return
        base = fields_of(last, Undefined) if message.is_patch else _BLANK | given
        fields = base | fields
        old = old or registry.entities.get_entry(fields["id"])
        own = old.capabilities if old else ordered and ordered.get("capabilities")
        if own and same(own, fields["capabilities"]):
            # An entity compares its capabilities with these on every write.
            fields["capabilities"] = own
        row = self._copies[key] = er.RegistryEntry(**fields)
        if not is_current:
            return
        if row.area_id:
            learn_area(self.hass, row.area_id, message.area_name)
        if old is None or old.entity_id != row.entity_id:
            self._make_room(row.entity_id)
        self._put(row, old)
        if ordered and not old:
            self._fire({"action": "create", "entity_id": row.entity_id})
        # A row that only now gets main's ids has no entity listening for it yet.
        elif old and old.id == row.id:
            self._announce(row, old)

    def _announce(self, row: er.RegistryEntry, old: er.RegistryEntry) -> None:
        if (
            differing(old, row).keys() <= {"modified_at", "options"}
            and only_gains_exposure(old.options, row.options)
            and self.take_quietly(row)
        ):
            return
        if changes := _changes(old, row):
            data = {
                "action": "update",
                "entity_id": row.entity_id,
                "changes": changes,
            }
            if old.entity_id != row.entity_id:
                data["old_entity_id"] = old.entity_id
            self._fire(data)

    def _fire(self, data: Any) -> None:
        self.hass.bus.async_fire(er.EVENT_ENTITY_REGISTRY_UPDATED, data)

    def _make_room(self, entity_id: str) -> None:
        """Free an id of main's from a new row, which has yet to get its final one."""
        registry = er.async_get(self.hass)
        if entity_id in self._known and (holder := registry.entities.get(entity_id)):
            spare = registry.async_get_available_entity_id(holder.domain, holder.id)
            self._put(attr.evolve(holder, entity_id=spare), holder)

    def _put(self, row: er.RegistryEntry, old: er.RegistryEntry | None) -> None:
        if old:
            self._known.pop(old.entity_id, None)
        self._known[row.entity_id] = row
        put_row(er.async_get(self.hass), row, old)
