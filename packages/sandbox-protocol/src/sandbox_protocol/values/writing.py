"""Turns a value into JSON with tags."""

from collections.abc import Mapping
from datetime import UTC, datetime
from enum import Enum, StrEnum
from itertools import chain, islice
from math import isfinite
from types import NoneType
from typing import Any

import orjson

from ..errors import EncodeError
from ..limits import MAX_REMEMBERED_ENUMS, MAX_VALUE_DEPTH
from ..text import well_formed
from .objects import as_builtin, as_json, as_text, fields_of
from .tags import (
    COLLECTIONS,
    MAX_INTEGER,
    MIN_INTEGER,
    SCALARS,
    TAG,
    Vocabulary,
    class_name,
)

# Most items are of these classes, so comprehensions test for them without a call.
_WRITTEN_AS_IS = frozenset({NoneType, bool, str})


class ValueWriter:
    """Writes a value as it is, or raises."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        """Write the classes of a vocabulary by their names."""
        self._vocabulary = vocabulary
        self._enums = vocabulary.enums
        self._names = vocabulary.names
        # Members of enums that have crossed, and what was written for them.
        self._written: dict[type, dict[Enum, Any]] = {}

    def encode(self, value: Any) -> bytes:
        """Return `value` as bytes. This may raise whatever its own code does."""
        return orjson.dumps(self._write(value, MAX_VALUE_DEPTH))

    def encode_after(self, plain: tuple[Any, ...], value: Any) -> bytes:
        """Like `encode`, for a list of `plain` items and then `value`."""
        return orjson.dumps((*plain, self._write(value, MAX_VALUE_DEPTH - 1)))

    def _write(self, value: Any, room: int) -> Any:
        cls = type(value)
        if (
            cls in _WRITTEN_AS_IS
            or (cls is int and MIN_INTEGER <= value <= MAX_INTEGER)
            or (cls is float and isfinite(value))
        ):
            return value
        if not room:
            raise EncodeError(f"A value is nested more than {MAX_VALUE_DEPTH} deep")
        if cls is dict:
            return self._write_mapping(value, room - 1) if value else value
        if cls is list:
            return self._write_items(value, room - 1) if value else value
        if (members := self._written.get(cls)) and value in members:
            return members[value]
        room -= 1
        if isinstance(value, dict):
            return self._write_mapping(value, room)
        if isinstance(value, Enum):
            return self._write_enum(value, room)
        return self._write_object(value, room)

    def _write_items(self, items: Any, room: int) -> list[Any]:
        return [
            item
            if (cls := type(item)) in _WRITTEN_AS_IS
            or (cls is int and MIN_INTEGER <= item <= MAX_INTEGER)
            else self._write(item, room)
            for item in items
        ]

    def _write_mapping(self, value: Mapping[Any, Any], room: int) -> Any:
        written = {}
        # The class of each key that is of an allowed enum, as most attributes' are.
        kinds = {}
        for key, item in value.items():
            if (cls := type(key)) is str:
                text = key
            elif not isinstance(key, str):
                break
            elif (name := self._names.get(cls)) is None:
                text = str.__str__(key)
            elif isinstance(key, StrEnum):
                kinds[text := str.__str__(key)] = name
            else:
                break
            if text == TAG:
                break
            written[text] = (
                item
                if (cls := type(item)) in _WRITTEN_AS_IS
                or (cls is int and MIN_INTEGER <= item <= MAX_INTEGER)
                else self._write(item, room)
            )
        else:
            if kinds:
                return {TAG: ["keyed", [[*map(kinds.get, written)], written]]}
            return written
        # What is written already must not be again: nested, that would be exponential.
        pairs = [
            [{TAG: ["enum", [kinds[text], text]]} if text in kinds else text, item]
            for text, item in written.items()
        ]
        pairs += (
            self._write_items(pair, room)
            for pair in islice(value.items(), len(pairs), None)
        )
        return {TAG: ["dict", pairs]}

    def _write_enum(self, member: Enum, room: int) -> Any:
        cls, inner = type(member), self._write(member._value_, room)
        written = {TAG: ["enum", [class_name(cls), inner]]}
        if type(inner) is str and self._enums.get(class_name(cls)) is cls:
            self._written.setdefault(cls, {})[member] = written
        return written

    def _write_collection(self, tag: str, value: Any, room: int) -> Any:
        return {TAG: [tag, self._write_items(value, room)]}

    def _write_object(self, value: Any, room: int) -> Any:
        if isinstance(value, datetime):
            # `orjson` writes this as `isoformat` does and far sooner, but no subclass.
            # Under frozen time, the name `datetime` stands for one.
            if value.tzinfo is UTC and type(value).__module__ == "datetime":
                return {TAG: ["datetime", [value, None]]}
            zone = getattr(value.tzinfo, "key", None)
            return {TAG: ["datetime", [datetime.isoformat(value), zone]]}
        for tag, cls in COLLECTIONS.items():
            if isinstance(value, cls):
                return self._write_collection(tag, value, room)
        if isinstance(value, Mapping):
            return self._write_mapping(value, room)
        if (plain := as_builtin(value)) is not value:
            return self._write(plain, room + 1)
        for tag, classes, write, _ in SCALARS:
            if isinstance(value, classes):
                return {TAG: [tag, write(value)]}
        for cls in type(value).__mro__:
            if (names := self._vocabulary.fields.get(cls)) is not None:
                fields = {name: getattr(value, name) for name in names}
                payload = [class_name(cls), self._write_mapping(fields, room)]
                return {TAG: ["record", payload]}
        if (plain := as_json(value)) is not value:
            return self._write(plain, room)
        return self._write_unknown(value)

    def _write_unknown(self, value: Any) -> Any:
        raise EncodeError(
            f"A value of type {type(value).__qualname__} cannot be encoded"
        )


class LenientWriter(ValueWriter):
    """Writes unknown objects as text, and the fields of enums and named tuples."""

    def encode(self, value: Any) -> bytes:
        """Return `value` as bytes, with text for each part that cannot be written."""
        try:
            return orjson.dumps(self._write(value, MAX_VALUE_DEPTH))
        except Exception:  # noqa: BLE001
            return _Salvager(self._vocabulary).encode(value)

    def _write_unknown(self, value: Any) -> Any:
        return as_text(value)

    def _write_enum(self, member: Enum, room: int) -> Any:
        cls = type(member)
        if self._enums.get(name := class_name(cls)) is cls:
            return super()._write_enum(member, room)
        inner, fields = member._value_, fields_of(member)
        is_mixed = isinstance(member, type(inner))
        parts = [name, inner, member._name_, as_text(member), is_mixed]
        parts += chain.from_iterable(fields.items())
        written = {TAG: ["member", self._write_items(parts, room)]}
        if (
            not fields
            and type(inner) is str
            and member._name_ in cls.__members__
            and len(self._written) < MAX_REMEMBERED_ENUMS
        ):
            self._written.setdefault(cls, {})[member] = written
        return written

    def _write_collection(self, tag: str, value: Any, room: int) -> Any:
        cls = type(value)
        if cls is tuple or not (names := getattr(cls, "_fields", None)):
            return {TAG: [tag, self._write_items(value, room)]}
        head = [cls.__name__, " ".join(names)]
        return {TAG: ["named", head + self._write_items(value, room)]}


class _Salvager(LenientWriter):
    """Writes one value slowly, so that each part of it fails alone."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self._open: dict[int, Any] = {}
        # What leads to a cycle is written once, or the paths would be countless.
        self._cyclic: dict[int, Any] = {}

    def encode(self, value: Any) -> bytes:
        # With four levels of JSON to one of a value, all of them are past `orjson`.
        written = self._write(value, MAX_VALUE_DEPTH - 1)
        return orjson.dumps(_without_surrogates(written))

    def _write(self, value: Any, room: int) -> Any:
        if (key := id(value)) in self._open or key in self._cyclic:
            self._cyclic |= self._open
            return "…"
        self._open[key] = value
        try:
            return super()._write(value, room)
        except Exception:  # noqa: BLE001
            return as_text(value)
        finally:
            del self._open[key]


def _without_surrogates(written: Any) -> Any:
    if isinstance(written, str):
        return well_formed(written)
    if type(written) is list:
        return [_without_surrogates(each) for each in written]
    if type(written) is dict:
        # As escapes, two keys that differ stay two.
        return {
            key.encode(errors="backslashreplace").decode(): _without_surrogates(each)
            for key, each in written.items()
        }
    return written
