"""Values that a template takes for the real thing, and that JSON can always hold.

Home Assistant's JSON writers call `as_dict` on what they do not know, and write
whatever it returns. No class is made for a peer: its names are data in an instance.
"""

from collections.abc import Iterable
from datetime import time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from typing import Any

# A JSON writer would call these.
_HOOKS = ("as_dict", "json_fragment")


class _AsText:
    __slots__ = ()

    def as_dict(self) -> Any:
        return str(self)


class ShownDecimal(_AsText, Decimal):
    """A `Decimal` that is text in JSON."""


class ShownBytes(_AsText, bytes):
    """Bytes that are text in JSON."""


class ShownTimedelta(_AsText, timedelta):
    """A `timedelta` that is text in JSON."""


class ShownTime(_AsText, time):
    """A time of day with a zone, which is text in JSON."""


class ShownIPv4(_AsText, IPv4Address):
    """An address that is text in JSON."""


class ShownIPv6(_AsText, IPv6Address):
    """An address that is text in JSON."""


class ShownFrozenset(frozenset[Any]):
    """A `frozenset` that is a list in JSON, as a set is."""

    def as_dict(self) -> Any:
        """Return the items."""
        return list(self)


class Named(tuple[Any, ...]):
    """A named tuple of a class that only the peer has."""

    _kind: str
    _fields: tuple[str, ...]

    def __repr__(self) -> str:
        """Print as the real one does."""
        fields = (f"{n}={each!r}" for n, each in zip(self._fields, self, strict=False))
        return f"{self._kind}({', '.join(fields)})"


class Member(Enum):
    """A member of an enum that only the peer has."""

    _kind: str
    _text: str

    def __str__(self) -> str:
        """Print as the real one does."""
        return self._text

    def __repr__(self) -> str:
        """Print as the real one does."""
        return f"<{self._kind}.{self._name_}: {self._value_!r}>"

    def __eq__(self, other: object) -> bool:
        """Compare by content, since each arrival makes a new one."""
        return type(other) is Member and vars(self) == vars(other)

    def __hash__(self) -> int:
        """Hash as an enum does."""
        return hash(self._name_)


class _Text(str, Member):
    __slots__ = ()


class _Integer(int, Member):
    pass


class _Float(float, Member):
    pass


_MIXED: dict[type, type[Member]] = {str: _Text, int: _Integer, float: _Float}


def named(kind: str, names: list[str], items: list[Any]) -> Named:
    """Return a tuple whose items also have names."""
    made = Named(items)
    _give(made, zip(names, items, strict=False))
    made._kind, made._fields = kind, tuple(names)  # noqa: SLF001
    return made


def member(
    kind: str,
    name: str | None,
    value: Any,
    *,
    text: str,
    is_mixed: bool,
    fields: Iterable[tuple[str, Any]],
) -> Member:
    """Return a member. One of an enum that mixes in a class is also its value."""
    base: Any = type(value)
    made: Member = (
        base.__new__(_MIXED[base], value)
        if is_mixed and base in _MIXED
        else object.__new__(Member)
    )
    _give(made, fields)
    vars(made).update(_kind=kind, _name_=name, _value_=value, _text=text)
    return made


def _give(made: object, fields: Iterable[tuple[str, Any]]) -> None:
    vars(made).update(
        (name, value)
        for name, value in fields
        if type(name) is str and not name.startswith("_") and name not in _HOOKS
    )
