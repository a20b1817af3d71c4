"""Reads values that go to users: attributes, the data of events, and responses.

One value that Home Assistant cannot write as JSON fails the list of all states. So
whatever the peer sends, each tag here gives a value that it can write.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import partial
from ipaddress import IPv4Address
from itertools import batched
from types import NoneType
from typing import Any, Final
from uuid import UUID

from . import likenesses
from .objects import as_text
from .reading import ValueReader
from .tags import MAX_INTEGER, MIN_INTEGER, Vocabulary

LABELS: Final = frozenset({"device_class", "state_class", "unit_of_measurement"})
"""Attributes by which the recorder sorts all sensors. A list there stops it."""

_TEXT = (str, NoneType)
# The classes of the keys that the JSON writer takes.
_KEYS = frozenset({NoneType, UUID, bool, date, datetime, float, int, str, time})


def mend_labels(attributes: dict[str, Any]) -> None:
    """Turn into text the `LABELS` that are anything else."""
    for name in LABELS:
        if name in attributes and not isinstance(value := attributes[name], _TEXT):
            attributes[name] = as_text(_plain(value))


def _plain(value: Any) -> Any:
    while isinstance(value, Enum):
        value = value.value
    return value


def _key(key: Any) -> Any:
    return key if type(_plain(key)) in _KEYS else as_text(key)


def _decimal(value: Decimal) -> Any:
    # A signalling NaN raises when it is compared.
    return str(value) if value.is_snan() else likenesses.ShownDecimal(value)


def _timedelta(value: timedelta) -> Any:
    return likenesses.ShownTimedelta(value.days, value.seconds, value.microseconds)


def _time(value: time) -> Any:
    zoned = likenesses.ShownTime.fromisoformat
    return zoned(value.isoformat()) if value.tzinfo else value


def _address(value: Any) -> Any:
    is_old = isinstance(value, IPv4Address)
    return (likenesses.ShownIPv4 if is_old else likenesses.ShownIPv6)(str(value))


def _frozenset(value: Any) -> Any:
    return likenesses.ShownFrozenset(value) if type(value) is frozenset else value


def _integer(value: int) -> Any:
    return value if MIN_INTEGER <= value <= MAX_INTEGER else as_text(value)


# By tag, what takes the place of a value that the JSON writer refuses.
_REPLACED: dict[str, Callable[[Any], Any]] = {
    "bytes": likenesses.ShownBytes,
    "decimal": _decimal,
    "frozenset": _frozenset,
    "int": _integer,
    "ip": _address,
    "time": _time,
    "timedelta": _timedelta,
}


def _replace(read: Callable[[Any], Any], by: Callable[[Any], Any], payload: Any) -> Any:
    return by(read(payload))


class ResponseReader(ValueReader):
    """Reads values that templates can use, and that the API can send."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        """Rebuild the classes of a vocabulary, and no other."""
        super().__init__(vocabulary)
        for tag, by in _REPLACED.items():
            self._readers[tag] = partial(_replace, self._readers[tag], by)

    def _read_dict(self, pairs: list[Any]) -> dict[Any, Any]:
        return super()._read_dict([(_key(key), value) for key, value in pairs])

    def _read_member(self, payload: list[Any]) -> Any:
        kind, value, name, text, is_mixed, *fields = payload
        if kind in self._vocabulary.enums:
            return self._read_enum([kind, value])
        if not (type(kind) is type(text) is str and isinstance(name, str | None)):
            raise TypeError("the names of an enum are text")
        return likenesses.member(
            kind.rpartition(":")[2].rpartition(".")[2],
            name,
            value,
            text=text,
            is_mixed=is_mixed,
            fields=((key, each) for key, each in batched(fields, 2, strict=True)),
        )

    def _read_named(self, payload: list[Any]) -> Any:
        kind, names, *items = payload
        if not type(kind) is type(names) is str:
            raise TypeError("the names of a tuple are text")
        return likenesses.named(kind, names.split(" ", len(items)), items)


class ShownReader(ResponseReader):
    """Reads what the whole home sees, where records are dictionaries.

    A record's `as_dict` may fail on what the peer has put in it. In a response, that
    fails only the one caller.
    """

    def _read_record(self, payload: list[Any]) -> Any:
        return payload[1]
