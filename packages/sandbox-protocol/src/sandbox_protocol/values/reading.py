"""Turns a peer's JSON with tags into a value."""

from collections import Counter
from collections.abc import Callable, Collection
from datetime import datetime
from enum import Flag
from functools import partial
from typing import Any

import orjson

from ..errors import ProtocolError
from ..limits import MAX_FLAG_COMBINATIONS, MAX_HASH_COLLISIONS, MAX_VALUE_DEPTH
from .tags import (
    COLLECTIONS,
    CONTAINERS,
    MAX_INTEGER,
    MIN_INTEGER,
    SCALARS,
    TAG,
    Vocabulary,
)

DOLLAR = ord(TAG)
# No more than this cannot be nested too deeply.
SHORT_BYTES = 2 * MAX_VALUE_DEPTH

# Those that any peer of this process has sent.
_flag_combinations: set[tuple[type, int]] = set()


def parts_in(data: bytes) -> int:
    """Return how many lists and dictionaries an encoded value has, at most."""
    # Those in text count too, which spares parsing. Eight items cost one list.
    return data.count(b"[") + data.count(b"{") + data.count(b",") // 8


class ValueReader:
    """Reads values as they were, but enums and records that are not allowed plain."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        """Rebuild the classes of a vocabulary, and no other."""
        self._vocabulary = vocabulary
        self._members = vocabulary.members
        self._readers: dict[str, Callable[[Any], Any]] = {
            **{tag: read for tag, _, _, read in SCALARS},
            **{tag: partial(_collect, cls) for tag, cls in COLLECTIONS.items()},
            "datetime": self._read_datetime,
            "dict": self._read_dict,
            "enum": self._read_enum,
            "member": self._read_member,
            "named": self._read_named,
            "record": self._read_record,
        }

    def decode(self, data: bytes) -> Any:
        """Return the value in `data`, if `max_parts` allows. An unset field is None."""
        if DOLLAR not in data and 0 < len(data) <= SHORT_BYTES:
            try:
                return orjson.loads(data)
            except ValueError as err:
                raise _garbled(err) from err
        most = self._vocabulary.max_parts
        if most and len(data) > most and (parts := parts_in(data)) > most:
            raise ProtocolError(f"A value of {parts} parts is over the limit of {most}")
        return self.decode_any_size(data)

    def decode_any_size(self, data: bytes) -> Any:
        """Like `decode`, for a thread that may take its time."""
        if not data:
            return None
        try:
            parsed = orjson.loads(data)
        except ValueError as err:
            raise _garbled(err) from err
        return self.finish(parsed, data)

    def decode_dict(self, data: bytes) -> dict[str, Any]:
        """Return the dictionary in `data`. An unset field is an empty one."""
        if (value := self.decode(data)) is None:
            return {}
        if type(value) is not dict:
            raise ProtocolError(f"Expected a dictionary, got {type(value).__name__}")
        return value

    def finish(self, parsed: Any, data: bytes) -> Any:
        """Return the value for JSON that was parsed from `data`, or from part of it."""
        if data.find(b'"$"') < 0 and (
            len(data) <= MAX_VALUE_DEPTH
            or data.count(b"[") + data.count(b"{") <= MAX_VALUE_DEPTH
        ):
            return parsed
        try:
            return self._read(parsed, MAX_VALUE_DEPTH)
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
        ) as err:
            raise _garbled(err) from err

    def _read(self, value: Any, room: int) -> Any:
        if (cls := type(value)) not in CONTAINERS:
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
        if tag == "datetime" and type(payload) is list and payload[1:] == [None]:
            return datetime.fromisoformat(payload[0])
        if tag == "keyed":
            kinds, items = payload
            return self._read_keyed(kinds, self._read_values(items, room))
        if tag == "dict":
            payload = [self._read_items(pair, room) for pair in payload]
        elif tag == "record":
            payload = [payload[0], self._read_values(payload[1], room)]
        elif type(payload) is list:
            payload = self._read_items(payload, room)
        return self._readers[tag](payload)

    def _read_items(self, items: list[Any], room: int) -> list[Any]:
        return [
            self._read(item, room) if type(item) in CONTAINERS else item
            for item in items
        ]

    def _read_values(self, parsed: dict[str, Any], room: int) -> dict[str, Any]:
        for key, item in parsed.items():
            if type(item) in CONTAINERS:
                parsed[key] = self._read(item, room)
        return parsed

    def _read_dict(self, pairs: list[Any]) -> dict[Any, Any]:
        _require_spread([key for key, _ in pairs])
        return dict(pairs)

    def _read_keyed(self, kinds: list[Any], items: dict[str, Any]) -> dict[Any, Any]:
        known = self._members.get
        return {
            key if kind is None else known((kind, key)) or self._key(kind, key): item
            for kind, (key, item) in zip(kinds, items.items(), strict=True)
        }

    def _key(self, kind: str, text: str) -> Any:
        member = self._read_enum([kind, text])
        return member if member == text else text

    def _read_datetime(self, payload: list[Any]) -> datetime:
        text, zone = payload
        moment = datetime.fromisoformat(text)
        if zone and zone == getattr(home := self._vocabulary.home_zone(), "key", None):
            # Converting would move a skipped hour, and overflow at `datetime.min`.
            for fold in (0, 1):
                local = moment.replace(tzinfo=home, fold=fold)
                if local.utcoffset() == moment.utcoffset():
                    return local
            return moment.astimezone(home)
        return moment

    def _read_enum(self, payload: list[Any]) -> Any:
        name, value = payload
        if (cls := self._vocabulary.enums.get(name)) is None:
            return value
        if issubclass(cls, Flag):
            return _read_flag(cls, value)
        member = cls(value)
        # An enum may take any text for a member, and that must not fill the table.
        if type(value) is str and value == member._value_:
            self._members[name, value] = member
        return member

    def _read_member(self, payload: list[Any]) -> Any:
        return self._read_enum(payload[:2])

    def _read_named(self, payload: list[Any]) -> Any:
        return tuple(payload[2:])

    def _read_record(self, payload: list[Any]) -> Any:
        name, fields = payload
        if (cls := self._vocabulary.records.get(name)) is None:
            return fields
        # The constructor ran on the other side, and need not give the same twice.
        record: Any = object.__new__(cls)
        for field in self._vocabulary.fields[cls]:
            object.__setattr__(record, field, fields[field])
        return record


def _garbled(err: Exception) -> ProtocolError:
    return ProtocolError(f"Garbled value: {err!r:.200}")


def _require_spread(keys: Collection[Any]) -> None:
    """Raise if hashing these into one table would take quadratic time."""
    if (
        len(keys) > MAX_HASH_COLLISIONS
        and max(Counter(map(hash, keys)).values()) > MAX_HASH_COLLISIONS
    ):
        raise ValueError(f"over {MAX_HASH_COLLISIONS} keys have one hash")


def _read_flag(cls: type[Flag], value: Any) -> Any:
    if type(value) is not int or not MIN_INTEGER <= value <= MAX_INTEGER:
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
