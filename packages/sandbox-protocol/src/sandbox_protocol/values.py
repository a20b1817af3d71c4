"""Dynamic values as JSON that keeps their types.

What JSON lacks is written as `{"$": [tag, payload]}`, with a tag from a closed
set. Enums and records keep their class only if the receiver has allowed it, and
are plain values and dictionaries otherwise: a name from the peer is only ever a
key into that list.
"""

from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Collection, Mapping
import dataclasses
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum, Flag
from functools import partial
from inspect import signature
from ipaddress import IPv4Address, IPv6Address, ip_address
from itertools import islice
from math import isfinite
from pathlib import Path, PurePath
from types import NoneType
from typing import Any, Final
from uuid import UUID

import orjson

from .errors import EncodeError, ProtocolError
from .limits import MAX_FLAG_COMBINATIONS, MAX_HASH_COLLISIONS, MAX_VALUE_DEPTH

TAG: Final = "$"
# Most items are of these classes, so comprehensions test for them without a call.
_WRITTEN_AS_IS = frozenset({NoneType, bool, str})
_CONTAINERS = frozenset({dict, list})
_DOLLAR = ord(TAG)
# No more than this cannot be nested too deeply.
_SHORT_BYTES = 2 * MAX_VALUE_DEPTH
_MIN_INTEGER, _MAX_INTEGER = -(2**63), 2**64 - 1

# Tag, the classes that get it, and how to write and to read the payload.
_SCALARS: tuple[
    tuple[str, type | tuple[type, ...], Callable[[Any], Any], Callable[[Any], Any]], ...
] = (
    ("date", date, date.isoformat, date.fromisoformat),
    ("time", time, time.isoformat, time.fromisoformat),
    (
        "timedelta",
        timedelta,
        lambda value: [value.days, value.seconds, value.microseconds],
        lambda parts: timedelta(*parts),
    ),
    ("decimal", Decimal, str, Decimal),
    (
        "bytes",
        (bytes, bytearray),
        lambda value: b64encode(value).decode(),
        lambda text: b64decode(text, validate=True),
    ),
    ("uuid", UUID, str, UUID),
    ("path", PurePath, str, Path),
    ("ip", (IPv4Address, IPv6Address), str, ip_address),
    ("int", int, hex, lambda text: int(text, 16)),
    ("float", float, repr, float),
)
_COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


# Those that any peer of this process has sent.
_flag_combinations: set[tuple[type, int]] = set()


def _require_spread(keys: Collection[Any]) -> None:
    """Raise if hashing these into one table would take quadratic time."""
    if (
        len(keys) > MAX_HASH_COLLISIONS
        and max(Counter(map(hash, keys)).values()) > MAX_HASH_COLLISIONS
    ):
        raise ValueError(f"over {MAX_HASH_COLLISIONS} keys have one hash")


def _read_dict(pairs: list[Any]) -> dict[Any, Any]:
    _require_spread([key for key, _ in pairs])
    return dict(pairs)


def _read_flag(cls: type[Flag], value: Any) -> Any:
    if type(value) is not int or not _MIN_INTEGER <= value <= _MAX_INTEGER:
        raise ValueError("flags are a number of 64 bits")
    if (cls, value) not in _flag_combinations:
        if len(_flag_combinations) >= MAX_FLAG_COMBINATIONS:
            return value
        _flag_combinations.add((cls, value))
    return cls(value)


def _collect(cls: type, items: list[Any]) -> Any:
    """Return a collection, or a list if its records arrived as dictionaries."""
    try:
        if cls is not tuple:
            _require_spread(items)
        return cls(items)
    except TypeError:
        return list(items)


_READERS: dict[str, Callable[[Any], Any]] = {
    **{tag: read for tag, _, _, read in _SCALARS},
    **{tag: partial(_collect, cls) for tag, cls in _COLLECTIONS.items()},
    "dict": _read_dict,
}


def class_name(cls: type) -> str:
    """Return the name that a class has on the wire."""
    return f"{cls.__module__}:{cls.__qualname__}"


class ValueCodec:
    """Encodes and decodes dynamic values."""

    def __init__(self) -> None:
        """Start with no enum or record allowed."""
        self.home_zone: Callable[[], tzinfo | None] = lambda: None
        """Times in this zone keep it. Any other zone becomes its offset."""
        self.max_parts: int | None = None
        """How many lists and dictionaries a value to decode may have."""
        self._enums: dict[str, type[Enum]] = {}
        # The members of allowed enums that have crossed, if their values are text.
        self._written: dict[type, dict[Enum, Any]] = {}
        self._members: dict[tuple[str, str], Enum] = {}
        self._records: dict[str, type] = {}
        self._fields: dict[type, tuple[str, ...]] = {}
        self._readers = _READERS | {
            "datetime": self._read_datetime,
            "enum": self._read_enum,
            "record": self._read_record,
        }

    def allow(self, *classes: type) -> None:
        """Let values of these enums and records keep their class.

        A record is a class that keeps each argument in an attribute of that name.
        """
        for cls in classes:
            if issubclass(cls, Enum):
                self._enums[class_name(cls)] = cls
                self._members.clear()
            else:
                self._records[class_name(cls)] = cls
                self._fields[cls] = tuple(signature(cls).parameters)

    def allow_enums_in(self, *namespaces: object) -> None:
        """Allow every enum that these modules define or import."""
        for namespace in namespaces:
            # Another thread may be importing a submodule into it.
            members = vars(namespace).copy().values()
            self.allow(
                *(
                    member
                    for member in members
                    if isinstance(member, type) and issubclass(member, Enum)
                )
            )

    def encode(self, value: Any, *, lenient: bool = False) -> bytes:
        """Return `value` as bytes. With `lenient`, unknown objects become text."""
        try:
            return orjson.dumps(self._write(value, MAX_VALUE_DEPTH, lenient))
        except EncodeError:
            raise
        except Exception as err:
            # Besides orjson, this ran the value's own code, such as its `as_dict`.
            raise EncodeError(f"A value cannot be encoded: {err}") from err

    def decode(self, data: bytes) -> Any:
        """Return the value in `data`, if `max_parts` allows. An unset field is None."""
        if _DOLLAR not in data and 0 < len(data) <= _SHORT_BYTES:
            try:
                return orjson.loads(data)
            except ValueError as err:
                raise ProtocolError(f"Garbled value: {err!r:.200}") from err
        if self.max_parts and len(data) > self.max_parts:
            # Those in text count too, which spares parsing. Eight items cost one list.
            parts = data.count(b"[") + data.count(b"{") + data.count(b",") // 8
            if parts > self.max_parts:
                raise ProtocolError(
                    f"A value of {parts} parts is over the limit of {self.max_parts}"
                )
        return self.decode_any_size(data)

    def decode_any_size(self, data: bytes) -> Any:
        """Like `decode`, for a thread that may take its time."""
        if not data:
            return None
        try:
            value = orjson.loads(data)
            if data.find(b'"$"') < 0 and (
                len(data) <= MAX_VALUE_DEPTH
                or data.count(b"[") + data.count(b"{") <= MAX_VALUE_DEPTH
            ):
                return value
            return self._read(value, MAX_VALUE_DEPTH)
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
        ) as err:
            raise ProtocolError(f"Garbled value: {err!r:.200}") from err

    def decode_dict(self, data: bytes) -> dict[str, Any]:
        """Return the dictionary in `data`. An unset field is an empty one."""
        if (value := self.decode(data)) is None:
            return {}
        if type(value) is not dict:
            raise ProtocolError(f"Expected a dictionary, got {type(value).__name__}")
        return value

    def _write(self, value: Any, room: int, lenient: bool) -> Any:
        cls = type(value)
        if (
            cls in _WRITTEN_AS_IS
            or (cls is int and _MIN_INTEGER <= value <= _MAX_INTEGER)
            or (cls is float and isfinite(value))
        ):
            return value
        if not room:
            raise EncodeError(f"A value is nested more than {MAX_VALUE_DEPTH} deep")
        if cls in _CONTAINERS and not value:
            return value
        if (members := self._written.get(cls)) and value in members:
            return members[value]
        room -= 1
        if isinstance(value, dict):
            return self._write_mapping(value, room, lenient)
        if cls is list:
            return self._write_items(value, room, lenient)
        if isinstance(value, Enum):
            inner = self._write(value._value_, room, lenient)
            written = {TAG: ["enum", [class_name(cls), inner]]}
            if type(inner) is str and self._enums.get(class_name(cls)) is cls:
                self._written.setdefault(cls, {})[value] = written
            return written
        return self._write_object(value, room, lenient)

    def _write_items(self, items: Any, room: int, lenient: bool) -> list[Any]:
        return [
            item if type(item) in _WRITTEN_AS_IS else self._write(item, room, lenient)
            for item in items
        ]

    def _write_mapping(self, value: Mapping[Any, Any], room: int, lenient: bool) -> Any:
        written = {}
        for key, item in value.items():
            if (type(key) is not str and not self._is_text(key)) or key == TAG:
                break
            written[key if type(key) is str else str.__str__(key)] = (
                item
                if type(item) in _WRITTEN_AS_IS
                else self._write(item, room, lenient)
            )
        else:
            return written
        # What is written already must not be again: nested, that would be exponential.
        pairs = [[*pair] for pair in written.items()]
        pairs += (
            self._write_items(pair, room, lenient)
            for pair in islice(value.items(), len(pairs), None)
        )
        return {TAG: ["dict", pairs]}

    def _is_text(self, key: Any) -> bool:
        """Return whether a key loses nothing as JSON's. Attributes have enum keys."""
        return isinstance(key, str) and class_name(type(key)) not in self._enums

    def _write_object(self, value: Any, room: int, lenient: bool) -> Any:
        if isinstance(value, datetime):
            # `orjson` writes this as `isoformat` does and far sooner, but no subclass.
            # Under frozen time, the name `datetime` stands for one.
            if value.tzinfo is UTC and type(value).__module__ == "datetime":
                return {TAG: ["datetime", [value, None]]}
            zone = getattr(value.tzinfo, "key", None)
            return {TAG: ["datetime", [datetime.isoformat(value), zone]]}
        for tag, cls in _COLLECTIONS.items():
            if isinstance(value, cls):
                return {TAG: [tag, self._write_items(value, room, lenient)]}
        if isinstance(value, Mapping):
            return self._write_mapping(value, room, lenient)
        if (plain := _as_builtin(value)) is not value:
            return self._write(plain, room + 1, lenient)
        for tag, classes, write, _ in _SCALARS:
            if isinstance(value, classes):
                return {TAG: [tag, write(value)]}
        for cls in type(value).__mro__:
            if (names := self._fields.get(cls)) is not None:
                fields = {name: getattr(value, name) for name in names}
                payload = [class_name(cls), self._write_mapping(fields, room, lenient)]
                return {TAG: ["record", payload]}
        return self._write(_as_json(value, lenient), room, lenient)

    def _read(self, value: Any, room: int) -> Any:
        if (cls := type(value)) not in _CONTAINERS:
            return value
        if not room:
            raise ValueError(f"nested more than {MAX_VALUE_DEPTH} deep")
        if not value:
            return value
        room -= 1
        if cls is list:
            return self._read_items(value, room)
        if TAG not in value:
            return self._read_values(value, room)
        tag, payload = value[TAG]
        if tag == "enum" and type(payload[1]) is str:
            return self._members.get((*payload,)) or self._read_enum(payload)
        # A tag and its payload are one level, as they were for the writer.
        if tag == "dict":
            payload = [self._read_items(pair, room) for pair in payload]
        elif tag == "record":
            payload = [payload[0], self._read_values(payload[1], room)]
        elif type(payload) is list:
            payload = self._read_items(payload, room)
        return self._readers[tag](payload)

    def _read_items(self, items: list[Any], room: int) -> list[Any]:
        return [
            self._read(item, room) if type(item) in _CONTAINERS else item
            for item in items
        ]

    def _read_values(self, parsed: dict[str, Any], room: int) -> dict[str, Any]:
        for key, item in parsed.items():
            if type(item) in _CONTAINERS:
                parsed[key] = self._read(item, room)
        return parsed

    def _read_datetime(self, payload: list[Any]) -> datetime:
        text, zone = payload
        moment = datetime.fromisoformat(text)
        if zone and zone == getattr(home := self.home_zone(), "key", None):
            # Converting would move a skipped hour, and overflow at `datetime.min`.
            for fold in (0, 1):
                local = moment.replace(tzinfo=home, fold=fold)
                if local.utcoffset() == moment.utcoffset():
                    return local
            return moment.astimezone(home)
        return moment

    def _read_enum(self, payload: list[Any]) -> Any:
        name, value = payload
        if (cls := self._enums.get(name)) is None:
            return value
        if issubclass(cls, Flag):
            return _read_flag(cls, value)
        member = cls(value)
        # An enum may take any text for a member, and that must not fill the table.
        if type(value) is str and value == member._value_:
            self._members[name, value] = member
        return member

    def _read_record(self, payload: list[Any]) -> Any:
        name, fields = payload
        if (cls := self._records.get(name)) is None:
            return fields
        # The constructor ran on the other side, and need not give the same twice.
        record: Any = object.__new__(cls)
        for field in self._fields[cls]:
            object.__setattr__(record, field, fields[field])
        return record


def _as_builtin(value: Any) -> Any:
    """Return an instance of a subclass of str, int or float as that class."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    return value


def _as_json(value: Any, lenient: bool) -> Any:
    """Return what Home Assistant's JSON writer would make of an unknown object."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
            if not field.name.startswith("_")
        }
    if callable(getattr(value, "as_dict", None)):
        return value.as_dict()
    if isinstance(value, Collection):
        return list(value)
    if lenient:
        return str(value)
    raise EncodeError(f"A value of type {type(value).__qualname__} cannot be encoded")
