"""Reads the properties of an entity that main's base class needs."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from types import MethodType
from typing import Any

from homeassistant.helpers.entity import Entity

from sandbox_protocol.list_splices import LONG_PROPERTY

type Properties = tuple[tuple[str, ...], tuple[Any, ...]]


class PropertyReader:
    """Reads one entity's properties."""

    __slots__ = ("_entity", "_names", "_read_all", "has_long_list")

    def __init__(
        self, entity: Entity, names: tuple[str, ...], readings: tuple[str, ...]
    ) -> None:
        """Read these properties, and `readings`, which may be methods."""
        self.has_long_list = LONG_PROPERTY in names
        """That one crosses by itself, and is not read here."""
        if self.has_long_list:
            names = tuple(each for each in names if each != LONG_PROPERTY)
        self._entity = entity
        self._names = names + readings
        self._read_all = None if readings else _getter(names)

    def read(self) -> Properties:
        """Return the names of those that have a value now, and their values."""
        if self._read_all:
            try:
                return self._names, self._read_all(self._entity)
            except Exception:  # noqa: BLE001
                self._read_all = None
        found = {}
        for name in self._names:
            try:
                value = getattr(self._entity, name)
                found[name] = value() if type(value) is MethodType else value
            except Exception:  # noqa: BLE001
                # Some only work while the entity is available, or has the feature.
                continue
        return tuple(found), tuple(found.values())


@cache
def _getter(names: tuple[str, ...]) -> Callable[[Entity], tuple[Any, ...]] | None:
    return attrgetter(*names) if len(names) > 1 else None
