"""What stands for an object that has no tag. This runs the object's own code."""

from collections import UserString
from collections.abc import Collection
from contextlib import suppress
import dataclasses
from enum import Enum, property as enum_property
from functools import cached_property, lru_cache
from typing import Any

import orjson

from ..limits import MAX_REMEMBERED_ENUMS

_PROPERTIES = (property, enum_property, cached_property)


def as_builtin(value: Any) -> Any:
    """Return an instance of a subclass of str, int or float as that class."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    return value


def as_json(value: Any) -> Any:
    """Return the data that an object holds, or the object if it shows none.

    Where Home Assistant's JSON writer takes the object, this is what it would write.
    """
    if isinstance(value, type):
        return value
    if dataclasses.is_dataclass(value):
        return {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
            if not field.name.startswith("_")
        }
    if callable(getattr(value, "as_dict", None)):
        return value.as_dict()
    if isinstance(value := getattr(value, "json_fragment", value), orjson.Fragment):
        return _parsed(orjson.dumps(value))
    if hasattr(value, "__array__"):
        return _from_array(value)
    if isinstance(value, Collection) and not isinstance(value, range | UserString):
        return list(value)
    return value


def as_text(value: Any) -> str:
    """Return an object as a template would print it. This does not fail."""
    try:
        return str.__str__(str(value))
    except Exception:  # noqa: BLE001
        # Python prints no integer of thousands of digits.
        return hex(value) if type(value) is int else f"<{type(value).__qualname__}>"


def fields_of(member: Enum) -> dict[str, Any]:
    """Return what an enum gives its member besides a name and a value."""
    names = (*vars(member), *_properties(type(member)))
    fields = {}
    for name in names:
        if not name.startswith("_") and name not in ("name", "value"):
            with suppress(Exception):
                fields[name] = getattr(member, name)
    # Members that name each other would have no end.
    return {
        name: each.value if isinstance(each, Enum) else each
        for name, each in fields.items()
    }


@lru_cache(maxsize=MAX_REMEMBERED_ENUMS)
def _properties(cls: type) -> list[str]:
    members = (pair for base in cls.__mro__ for pair in vars(base).items())
    return [name for name, each in members if isinstance(each, _PROPERTIES)]


def _parsed(fragment: bytes) -> Any:
    try:
        return orjson.loads(fragment)
    except ValueError:
        return fragment.decode(errors="replace")


def _from_array(value: Any) -> Any:
    """Return NumPy's numbers and arrays as Python's, without importing it."""
    if not hasattr(value, "tolist"):
        return value
    if value.ndim or value.dtype.kind in "biu":
        return value.tolist()
    # By way of its text, a number of 32 bits gains no digits.
    return float(str(value)) if value.dtype.kind == "f" else value
