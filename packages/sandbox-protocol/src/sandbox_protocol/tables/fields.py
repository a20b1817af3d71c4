"""The fields of entries, devices and entity rows that an integration may write.

Main accepts no others. The rest of a record only ever travels down.
"""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from operator import attrgetter
from typing import Any, Final

ENTRY: Final = (
    "data",
    "minor_version",
    "options",
    "pref_disable_new_entities",
    "pref_disable_polling",
    "subentries",
    "title",
    "unique_id",
    "version",
)

DEVICE: Final = (
    "area_id",
    "config_entry_id",
    "config_subentry_id",
    "configuration_url",
    "connections",
    "disabled_by",
    "entry_type",
    "hw_version",
    "identifiers",
    "labels",
    "manufacturer",
    "model",
    "model_id",
    "name",
    "name_by_user",
    "parent_device_id",
    "serial_number",
    "sw_version",
    "via_device_id",
)

# What an integration gives for a new row. The rest is main's or the user's.
NEW_ROW: Final = (
    "capabilities",
    "config_entry_id",
    "config_subentry_id",
    "device_id",
    "disabled_by",
    "entity_category",
    "has_entity_name",
    "hidden_by",
    "object_id_base",
    "options",
    "original_device_class",
    "original_icon",
    "original_name",
    "suggested_object_id",
    "supported_features",
    "translation_key",
    "unit_of_measurement",
)

ROW: Final = (
    *NEW_ROW,
    "aliases",
    "area_id",
    "categories",
    "device_class",
    "entity_id",
    "icon",
    "labels",
    "name",
    "unique_id",
)

# The attributes of `hass.config` that a child follows, besides units and time zone.
CORE_CONFIG: Final = (
    "allowlist_external_urls",
    "country",
    "currency",
    "debug",
    "elevation",
    "external_url",
    "internal_url",
    "language",
    "latitude",
    "location_name",
    "longitude",
    "radius",
)


@cache
def _arguments(kind: Any) -> tuple[tuple[str, ...], attrgetter[Any]]:
    names = tuple(
        field.name
        for field in kind.__attrs_attrs__
        if field.init and not field.name.startswith("_")
    )
    return names, attrgetter(*names)


def fields_of(record: Any, without: object) -> dict[str, Any]:
    """Return the arguments that would rebuild a device or a row.

    Those that are `without`, such as Home Assistant's "undefined", are left out.
    """
    names, read = _arguments(record.__class__)
    pairs = zip(names, read(record), strict=True)
    return {name: value for name, value in pairs if value is not without}


@cache
def _made_empty(kind: Any) -> frozenset[str]:
    """Return the arguments that are an empty collection unless they are given."""
    return frozenset(
        field.name
        for field in kind.__attrs_attrs__
        if getattr(field.default, "factory", None) in (dict, list, set)
    )


def blank_fields(kind: Any) -> dict[str, None]:
    """Return the arguments that rebuild a row together with its `filled_fields`."""
    return {name: None for name in _arguments(kind)[0] if name not in _made_empty(kind)}


def filled_fields(record: Any) -> dict[str, Any]:
    """Return those of a row's arguments that have a value."""
    names, read = _arguments(kind := record.__class__)
    empty = _made_empty(kind)
    return {
        name: value
        for name, value in zip(names, read(record), strict=True)
        if value is not None and (value or name not in empty)
    }


def differing(record: Any, other: Any) -> dict[str, Any]:
    """Return those of a record's arguments that another of its class does not have."""
    names, read = _arguments(record.__class__)
    return {
        name: value
        for name, value, theirs in zip(names, read(record), read(other), strict=True)
        if value is not theirs and value != theirs
    }


def only_gains_exposure(before: Mapping[str, Any], options: Mapping[str, Any]) -> bool:
    """Return whether main has noted if Assist sees an entity, as it does of each."""
    others = dict(options)
    return others.pop("conversation", None) is not None and others == before


def issue_fields(issue: Any) -> dict[str, Any]:
    """Return the arguments that would rebuild a repair issue."""
    return {field.name: getattr(issue, field.name) for field in fields(issue)}
