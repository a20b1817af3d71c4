"""The kinds of record that a child may be shown: where each is, and what it names."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, NamedTuple

from homeassistant.config_entries import SOURCE_IGNORE
from homeassistant.core import HomeAssistant
from homeassistant.helpers import (
    area_registry as ar,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.loader import DATA_CUSTOM_COMPONENTS

from sandbox_protocol.messages.shared_home.others_pb2 import (
    RECORD_KIND_AREA as AREA,
    RECORD_KIND_DEVICE as DEVICE,
    RECORD_KIND_ENTRY as ENTRY,
    RECORD_KIND_FLOOR as FLOOR,
    RECORD_KIND_LABEL as LABEL,
    RECORD_KIND_ROW as ROW,
    RecordKind,
)
from sandbox_protocol.tables.components import FACADES
from sandbox_protocol.tables.fields import fields_of
from sandbox_protocol.tables.grants import AREAS

from ...access.grants.scope import Scope
from ...ha.releases import Undefined, every_device, get_device

# All that a child learns of someone else's entry.
_OF_ENTRY = (
    "disabled_by",
    "domain",
    "minor_version",
    "source",
    "state",
    "title",
    "version",
)
_OF_MANIFEST = ("domain", "integration_type", "name", "version")

# The fields by which one record names another.
_NAMES = {
    "area_id": AREA,
    "config_entry_id": ENTRY,
    "device_id": DEVICE,
    "floor_id": FLOOR,
    "parent_device_id": DEVICE,
}


class Key(NamedTuple):
    """Identifies a record. Sorted, a kind comes before those that name it."""

    kind: RecordKind.ValueType
    id: str


def find(hass: HomeAssistant, key: Key) -> Any:
    """Return a record, if there is one. It is not changed later, but replaced."""
    if key.kind == ROW:
        return er.async_get(hass).entities.get_entry(key.id)
    if key.kind == DEVICE:
        return get_device(hass, key.id)
    if key.kind == AREA:
        return ar.async_get(hass).async_get_area(key.id)
    if key.kind == FLOOR:
        return fr.async_get(hass).async_get_floor(key.id)
    if key.kind == LABEL:
        return lr.async_get(hass).async_get_label(key.id)
    if (entry := hass.config_entries.async_get_entry(key.id)) is None:
        return None
    shown = {name: getattr(entry, name) for name in _OF_ENTRY}
    return shown | {"manifest": _custom_manifest(hass, entry.domain)}


def _custom_manifest(hass: HomeAssistant, domain: str) -> dict[str, Any] | None:
    """Return what a child may know of an integration that it cannot find by itself."""
    custom = hass.data.get(DATA_CUSTOM_COMPONENTS)
    integration = custom.get(domain) if isinstance(custom, dict) else None
    if integration is None or integration.manifest["overwrites_built_in"]:
        return None
    return {k: v for k, v in integration.manifest.items() if k in _OF_MANIFEST}


def shown_fields(key: Key, record: Any) -> dict[str, Any]:
    """Return the arguments that rebuild a record."""
    if key.kind == ENTRY:
        return dict(record)
    if key.kind in (DEVICE, ROW):
        return fields_of(record, Undefined)
    return {
        each.name: getattr(record, each.name) for each in fields(record) if each.init
    }


def named_by(key: Key, record: Any) -> Iterator[Key]:
    """Yield the records that one names."""
    for label in getattr(record, "labels", ()):
        yield Key(LABEL, label)
    for name, kind in _NAMES.items():
        if (other := getattr(record, name, None)) and (kind, other) != key:
            yield Key(kind, other)


def is_in(hass: HomeAssistant, scope: Scope, key: Key) -> bool:
    """Return whether a record is in a scope itself, and not only behind another."""
    if key.kind == ROW:
        return (row := find(hass, key)) is not None and scope.has_entity(row.entity_id)
    if key.kind == DEVICE:
        return scope.has_device(key.id)
    if key.kind == ENTRY:
        entry = hass.config_entries.async_get_entry(key.id)
        # The title of one that the user has ignored tells of a neighbour's device.
        return bool(
            entry
            and entry.source != SOURCE_IGNORE
            and entry.domain not in FACADES
            and scope.has_integration(entry.domain)
        )
    if scope.covers(AREAS):
        return True
    if key.kind == AREA:
        return scope.has_area(key.id)
    return key.kind == LABEL and scope.covers(f"label:{key.id}")


def every_key(hass: HomeAssistant) -> Iterator[Key]:
    """Yield each record that a scope can have."""
    yield from (Key(LABEL, each) for each in lr.async_get(hass).labels)
    yield from (Key(FLOOR, each) for each in fr.async_get(hass).floors)
    yield from (Key(AREA, each) for each in ar.async_get(hass).areas)
    yield from (Key(ENTRY, each) for each in hass.config_entries.async_entry_ids())
    yield from (Key(DEVICE, each.id) for each in every_device(hass))
    yield from (Key(ROW, each.id) for each in er.async_get(hass).entities.values())
