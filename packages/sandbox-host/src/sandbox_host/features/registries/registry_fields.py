"""The types that a child's devices and rows must have.

Home Assistant takes them on trust. One that it can save but not load would keep it
from starting, and others would spoil the lists that all integrations share.
"""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from homeassistant.const import EntityCategory
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.json import json_bytes

from sandbox_protocol import ProtocolError
from sandbox_protocol.tables.fields import DEVICE, ROW

# These are no schemas, since each entity passes here as it is set up. Checking a new
# row takes 4 microseconds of CPU time. A schema takes 6 with probatio, and 23 with the
# voluptuous of releases before 2026.10. For a device the figures are 5, 6 and 12.
type _Check = Callable[[Any], Any]


def _of(*kinds: type) -> _Check:
    def check(value: Any) -> Any:
        if not isinstance(value, kinds):
            raise TypeError(f"expected {kinds[0].__name__}")
        return value

    return check


def _maybe(check: _Check) -> _Check:
    return lambda value: None if value is None else check(value)


def _each(kind: type, check: _Check) -> _Check:
    return lambda values: kind(map(check, values))


def _by_name(check: _Check) -> _Check:
    return lambda given: {_STR(k): check(v) for k, v in _DICT(given).items()}


def _text(value: Any) -> str:
    """Return text. Some integrations give a number, or an enum of their own."""
    if isinstance(value, str):
        return value
    return str(_of(str, int, float)(value.value if isinstance(value, Enum) else value))


def _hashable_once_stored(value: Any) -> Any:
    if json_bytes(value).startswith((b"[", b"{")):
        raise TypeError("expected text or a number")
    return value


_STR = _of(str)
_DICT = _of(dict)
_KEYS = _each(set, _each(tuple, _hashable_once_stored))

DEVICE_FIELDS: Mapping[str, _Check] = dict.fromkeys(DEVICE, _maybe(_text)) | {
    "connections": _KEYS,
    "disabled_by": _maybe(dr.DeviceEntryDisabler),
    "entry_type": _maybe(dr.DeviceEntryType),
    "identifiers": _KEYS,
    "labels": _each(set, _STR),
}
ROW_FIELDS: Mapping[str, _Check] = dict.fromkeys(ROW, _maybe(_text)) | {
    "aliases": _each(list, _of(str, er.ComputedNameType)),
    "capabilities": _maybe(_DICT),
    "categories": _by_name(_STR),
    "disabled_by": _maybe(er.RegistryEntryDisabler),
    "entity_category": _maybe(EntityCategory),
    "entity_id": _STR,
    "has_entity_name": _maybe(bool),
    "hidden_by": _maybe(er.RegistryEntryHider),
    "labels": _each(set, _STR),
    "options": _by_name(_maybe(_DICT)),
    "supported_features": _maybe(_of(int)),
    # Home Assistant checks this itself, also as it loads.
    "unique_id": lambda value: value,
}


def typed(fields: dict[str, Any], checks: Mapping[str, _Check]) -> dict[str, Any]:
    """Return the fields as the registry needs them, or raise and name the one."""
    checked = {}
    for name, value in fields.items():
        try:
            checked[name] = checks[name](value)
        except (TypeError, ValueError) as err:
            raise ProtocolError(f"The value of {name} is wrong: {err}") from err
    return checked
