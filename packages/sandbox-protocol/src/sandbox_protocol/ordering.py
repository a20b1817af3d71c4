"""How a feature says which others it needs, and the order that follows from that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any, ClassVar, cast


@dataclass(frozen=True, slots=True)
class _Need:
    kind: type[Dependent]


def needs[F: Dependent](kind: type[F]) -> F:
    """Declare an attribute that holds another feature, which is registered first."""
    return cast("F", _Need(kind))


class Dependent:
    """A class whose body may say, for instance, `rows = needs(RowReplica)`."""

    needed: ClassVar[Mapping[str, type[Dependent]]] = {}
    """What it needs, by the name of the attribute."""

    def __init_subclass__(cls) -> None:
        """Take the declarations out, since they would slow each use of the names."""
        own = {k: v.kind for k, v in vars(cls).items() if isinstance(v, _Need)}
        cls.needed = {**cls.needed, **own}
        for name in own:
            delattr(cls, name)

    def take_needed(self, registered: Mapping[Any, object]) -> None:
        """Fill in the declared attributes, from the features by their class."""
        for name, kind in self.needed.items():
            setattr(self, name, registered[kind])


def in_order[F: Dependent](kinds: Collection[type[F]]) -> list[type[F]]:
    """Return these classes, each after those among them that it needs."""
    graph: dict[Any, Any] = {each: each.needed.values() for each in kinds}
    return [each for each in TopologicalSorter(graph).static_order() if each in graph]
