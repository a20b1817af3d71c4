"""What writer and reader agree on: the tags, and the classes that keep their name."""

from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum
from functools import cache
from inspect import signature
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path, PurePath
from typing import Any, Final
from uuid import UUID

TAG: Final = "$"
CONTAINERS: Final = frozenset({dict, list})
# The integers that `orjson` takes.
MIN_INTEGER: Final = -(2**63)
MAX_INTEGER: Final = 2**64 - 1

# Tag, the classes that get it, and how to write and to read the payload.
SCALARS: tuple[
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
COLLECTIONS: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}


def class_name(cls: type) -> str:
    """Return the name that a class has on the wire."""
    return f"{cls.__module__}:{cls.__qualname__}"


@cache
def _arguments_of(cls: type) -> tuple[str, ...]:
    return tuple(signature(cls).parameters)


class Vocabulary:
    """What one side lets values be."""

    def __init__(self) -> None:
        """Start with no enum or record allowed."""
        self.home_zone: Callable[[], tzinfo | None] = lambda: None
        """Times in this zone keep it. Any other zone becomes its offset."""
        self.max_parts: int | None = None
        """How many lists and dictionaries a value to decode may have."""
        self.enums: dict[str, type[Enum]] = {}
        self.names: dict[type, str] = {}
        """The names of those enums."""
        self.members: dict[tuple[str, str], Enum] = {}
        """Those of allowed enums that have arrived, if their values are text."""
        self.records: dict[str, type] = {}
        self.fields: dict[type, tuple[str, ...]] = {}

    def allow(self, *classes: type) -> None:
        """Let values of these enums and records keep their class.

        A record is a class that keeps each argument in an attribute of that name.
        """
        for cls in classes:
            if issubclass(cls, Enum):
                self.names[cls] = name = class_name(cls)
                self.enums[name] = cls
                self.members.clear()
            else:
                self.records[class_name(cls)] = cls
                self.fields[cls] = _arguments_of(cls)  # type: ignore[arg-type]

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
