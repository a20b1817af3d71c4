"""The records behind what the child may read, in its own registries.

One that goes out of sight leaves without an event. A helper that heard of its source
being removed might delete its own entry.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)

from sandbox_protocol.messages.shared_home import others_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.fields import DEVICE, ROW, fields_of

from ...ha.others import put_manifest
from ...ha.registries import drop_device, put_device, put_row
from ...ha.releases import AnyDeviceEntry, Undefined
from ..base import Feature
from ..registries.replica import ReplicaEntry, build_device, changed
from ..reporting.gaps import GapReporter

type _Fields = dict[str, Any] | None
type _Event = tuple[Any, dict[str, Any]]

# What main keeps back of someone else's entry.
_WITHHELD: dict[str, Any] = {
    "discovery_keys": {},
    "subentries": (),
    "unique_id": None,
}


class _Withheld(Mapping[str, Any]):
    """The settings of someone else's entry: empty, and not silently so."""

    def __init__(self, on_read: Callable[[], None]) -> None:
        self._on_read = on_read

    def __getitem__(self, key: str) -> Any:
        self._on_read()
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        self._on_read()
        return iter(())

    def __len__(self) -> int:
        return 0

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __bool__(self) -> bool:
        """Be kept by `ConfigEntry`, which replaces options that are false."""
        return True


class RecordReplica(Feature):
    """Takes the records that main shows, and announces them as their registries do."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Start with none."""
        self.entries: dict[str, ConfigEntry] = {}
        self.devices: dict[str, AnyDeviceEntry] = {}
        self.rows: dict[str, er.RegistryEntry] = {}
        """By entity id."""
        self.make_room: Callable[[str], None] = lambda _: None
        """Frees an entity id that one of the child's own rows may hold."""
        self._rows_by_id: dict[str, er.RegistryEntry] = {}
        self._takers: dict[int, Callable[[str, _Fields], _Event | None]] = {
            pb.RECORD_KIND_LABEL: self._take_label,
            pb.RECORD_KIND_FLOOR: self._take_floor,
            pb.RECORD_KIND_AREA: self._take_area,
            pb.RECORD_KIND_ENTRY: self._take_entry,
            pb.RECORD_KIND_DEVICE: self._take_device,
            pb.RECORD_KIND_ROW: self._take_row,
        }
        self.channel.on_push(pb.ShowRecord, self._on_record)

    def _on_record(self, message: pb.ShowRecord) -> None:
        fields = self.values.decode(message.fields)
        event = self._takers[message.kind](message.id, fields)
        if event and (fields or message.is_removed):
            self.hass.bus.async_fire(*event)

    def _take_label(self, label_id: str, fields: _Fields) -> _Event:
        new = lr.LabelEntry(**fields) if fields else None
        action = _put_named(lr.async_get(self.hass).labels, label_id, new)
        return lr.EVENT_LABEL_REGISTRY_UPDATED, {"action": action, "label_id": label_id}

    def _take_floor(self, floor_id: str, fields: _Fields) -> _Event:
        new = fr.FloorEntry(**fields) if fields else None
        action = _put_named(fr.async_get(self.hass).floors, floor_id, new)
        return fr.EVENT_FLOOR_REGISTRY_UPDATED, {"action": action, "floor_id": floor_id}

    def _take_area(self, area_id: str, fields: _Fields) -> _Event:
        hass, action = self.hass, "remove"
        # The child goes on knowing an area that its own records are in.
        if fields or not (
            dr.async_entries_for_area(dr.async_get(hass), area_id)
            or er.async_entries_for_area(er.async_get(hass), area_id)
        ):
            new = ar.AreaEntry(**fields) if fields else None
            action = _put_named(ar.async_get(hass).areas, area_id, new)
        return ar.EVENT_AREA_REGISTRY_UPDATED, {"action": action, "area_id": area_id}

    def _take_entry(self, entry_id: str, fields: _Fields) -> None:
        if fields:
            if manifest := fields.pop("manifest"):
                put_manifest(self.hass, manifest)
            settings = _Withheld(partial(self._on_settings, fields["domain"]))
            self.entries[entry_id] = ReplicaEntry.from_fields(
                entry_id, fields | _WITHHELD | {"data": settings, "options": settings}
            )
        else:
            del self.entries[entry_id]

    def _on_settings(self, domain: str) -> None:
        if who := self.gaps.asker("collections.abc"):
            self.gaps.report("reading the settings of", domain, who)

    def _take_device(self, device_id: str, fields: _Fields) -> _Event | None:
        registry, old = dr.async_get(self.hass), self.devices.pop(device_id, None)
        event = partial(_event, dr.EVENT_DEVICE_REGISTRY_UPDATED, device_id=device_id)
        if not fields:
            assert old
            # It may have become the child's own, and be there as that already.
            if registry.async_get(device_id) is old:
                drop_device(registry, device_id)
            return event("remove", device=old.dict_repr)
        self.devices[device_id] = build_device(fields)
        put_device(registry, self.devices[device_id])
        if old is None:
            return event("create")
        changes = changed(DEVICE, fields, fields_of(old, Undefined))
        return event("update", changes=changes) if changes else None

    def _take_row(self, row_id: str, fields: _Fields) -> _Event | None:
        registry, old = er.async_get(self.hass), self._rows_by_id.pop(row_id, None)
        event = partial(_event, er.EVENT_ENTITY_REGISTRY_UPDATED)
        if old and self.rows.get(old.entity_id) is old:
            del self.rows[old.entity_id]
            if registry.entities.get(old.entity_id) is old:
                del registry.entities[old.entity_id]
        if not fields:
            assert old
            return event("remove", entity_id=old.entity_id)
        row = er.RegistryEntry(**fields)
        self.make_room(row.entity_id)
        self.rows[row.entity_id] = self._rows_by_id[row_id] = row
        put_row(registry, row)
        if old is None:
            return event("create", entity_id=row.entity_id)
        if not (changes := changed(ROW, fields, fields_of(old, Undefined))):
            return None
        renamed = {"old_entity_id": old.entity_id} if "entity_id" in changes else {}
        return event("update", entity_id=row.entity_id, changes=changes, **renamed)


def _event(event_type: Any, action: str, **data: Any) -> _Event:
    return event_type, {"action": action, **data}


def _put_named(items: Any, key: str, record: Any) -> str:
    """Store or remove a record whose name must be unique, and return the action."""
    old = items.pop(key, None)
    if record is None:
        return "remove"
    # Main has no two of a name, so this one is out of date.
    if namesake := items.get_by_name(record.name):
        del items[next(each for each in items if items[each] is namesake)]
    items[key] = record
    return "update" if old else "create"
