"""The replica of the child's own rows in the entity registry."""

from typing import Any

import attr
from homeassistant.core import Event, callback
from homeassistant.helpers import entity_registry as er

from sandbox_protocol import EncodeError
from sandbox_protocol.messages import rows_pb2 as pb
from sandbox_protocol.tables.fields import (
    NEW_ROW,
    ROW,
    blank_fields,
    differing,
    fields_of,
)

from .._seams.registries import put_row
from .._seams.releases import Undefined
from .base import Feature
from .replica import Ledger, area_name, build_deleted, learn_area, same

type Key = tuple[str, str, str]

_BLANK = blank_fields(er.RegistryEntry)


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

    def register(self) -> None:
        """Follow the registry on both sides."""
        self._ledger = Ledger()
        # Each row as main knows it, by its entity id here.
        self._known: dict[str, er.RegistryEntry] = {}
        # Main's last copy of each, whether or not it was taken.
        self._copies: dict[Key, er.RegistryEntry] = {}
        self.channel.on_push(pb.Row, self._on_row)
        self.hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_updated)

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
        row = er.async_get(self.hass).entities.get(entity_id)
        if known and (row is None or row.id != known.id):
            del self._known[entity_id]
            self._send(known, known, None)
            known = None
        if row is None or row is known:
            return
        if row.platform not in self.features.integrations.hosted:
            return
        self._known[entity_id] = row
        if known:
            changes = _changes(row, known)
        else:
            changes = {name: getattr(row, name) for name in NEW_ROW}
        if changes:
            if known and "options" in changes:
                # Others on main keep options in the same row, so name only ours.
                before, after = known.options, row.options
                domains = {*before, *after}
                changes["options"] = {
                    d: after.get(d) for d in domains if before.get(d) != after.get(d)
                }
            self.features.devices.write(row.device_id)
            self._send(known, row, changes)

    def _send(
        self,
        known: er.RegistryEntry | None,
        row: er.RegistryEntry,
        changes: dict[str, Any] | None,
    ) -> None:
        key = key_of(known or row)
        try:
            message = pb.WriteRow(
                key=self.values.encode([*key]), is_new=known is None, takes_patches=True
            )
            if changes is not None:
                message.changes = self.values.encode(changes, lenient=True)
                message.area_name = area_name(self.hass, changes.get("area_id"))
            message.serial = self._ledger.write(key, key_of(row))
            self.channel.push(message)
        except EncodeError as err:
            self.features.refusals.report(
                row.platform, f"The registry entry of {row.entity_id}", err
            )

    def _on_row(self, message: pb.Row) -> None:
        key = tuple(self.values.decode(message.key))
        registry, old = er.async_get(self.hass), self.get(key)
        is_current = self._ledger.is_current(key, message.seen)
        last = self._copies.pop(key, None)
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
        fields = {
            **(fields_of(last, Undefined) if message.is_patch else _BLANK),
            **fields,
        }
        old = old or registry.entities.get_entry(fields["id"])
        if old and same(old.capabilities, fields["capabilities"]):
            # An entity compares its capabilities with these on every write.
            fields["capabilities"] = old.capabilities
        row = self._copies[key] = er.RegistryEntry(**fields)
        if not is_current:
            return
        learn_area(self.hass, row.area_id, message.area_name)
        if old is None or old.entity_id != row.entity_id:
            self.make_room(row.entity_id)
        self._put(row, old)
        # A row that only now gets main's ids has no entity listening for it yet.
        if old and old.id == row.id and (changes := _changes(old, row)):
            data: Any = {
                "action": "update",
                "entity_id": row.entity_id,
                "changes": changes,
            }
            if old.entity_id != row.entity_id:
                data["old_entity_id"] = old.entity_id
            self.hass.bus.async_fire(er.EVENT_ENTITY_REGISTRY_UPDATED, data)

    def make_room(self, entity_id: str) -> None:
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
