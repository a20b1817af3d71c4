"""Reads the properties of an entity that main's base class needs."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from types import MethodType
from typing import Any

from homeassistant.helpers.entity import Entity

from sandbox_protocol.patches import PatchWriter


class PropertyWatch:
    """Tells which of one entity's properties have changed."""

    __slots__ = ("_entity", "_names", "_read_all", "writer")

    def __init__(
        self,
        entity: Entity,
        names: tuple[str, ...],
        readings: tuple[str, ...],
        writer: PatchWriter,
    ) -> None:
        """Watch these properties, and `readings`, which may be methods."""
        self.writer = writer
        self._entity = entity
        self._names = names + readings
        self._read_all = None if readings else _getter(names)

    def changes(self) -> tuple[bytes | None, bytes | None]:
        """Return what `PatchWriter.write` does for the values that they have now."""
        if self._read_all:
            try:
                values = self._read_all(self._entity)
            except Exception:  # noqa: BLE001
                self._read_all = None
            else:
                return self.writer.write(self._names, values)
        found = {}
        for name in self._names:
            try:
                value = getattr(self._entity, name)
                found[name] = value() if type(value) is MethodType else value
            except Exception:  # noqa: BLE001
                # Some only work while the entity is available, or has the feature.
                continue
        return self.writer.write(tuple(found), [*found.values()])


@cache
def _getter(names: tuple[str, ...]) -> Callable[[Entity], tuple[Any, ...]] | None:
    return attrgetter(*names) if len(names) > 1 else None
