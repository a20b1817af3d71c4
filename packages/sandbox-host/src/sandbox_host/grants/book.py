"""Every integration's grants, and their stored form. This needs no running home."""

from collections.abc import Collection, Iterator, Mapping
import logging
from typing import Any, Final, Self

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ..errors import GrantError
from ..limits import MAX_GRANTS
from ..placement import Placer
from .kinds import Grant, as_lists, from_lists

_LOGGER = logging.getLogger(__name__)

KEY: Final = "sandbox.grants"
VERSION: Final = 1


class Book(dict[str, frozenset[Grant]]):
    """The grants, by integration."""

    @classmethod
    def from_stored(cls, data: Mapping[str, Any] | None) -> Self:
        """Read the data of the store, if there is one."""
        stored = data["integrations"] if data else {}
        return cls(
            {name: frozenset(_stored(name, each)) for name, each in stored.items()}
        )

    def as_stored(self) -> dict[str, Any]:
        """Return the data of the store."""
        return {"integrations": {name: as_lists(self[name]) for name in sorted(self)}}

    def of(self, domain: str) -> frozenset[Grant]:
        """Return one integration's grants."""
        return self.get(domain, frozenset())

    def change(
        self, domain: str, add: Collection[Grant] = (), remove: Collection[Grant] = ()
    ) -> bool:
        """Give and withdraw grants, and return whether that changed anything."""
        before = self.of(domain)
        after = before.difference(remove).union(add)
        if len(after) > max(MAX_GRANTS, len(before)):
            raise GrantError(
                f"{domain} may have {MAX_GRANTS} grants. One for an area, a label or a"
                " domain can take the place of many"
            )
        if after:
            self[domain] = after
        else:
            self.pop(domain, None)
        return after != before


def _stored(domain: str, lists: Mapping[str, Any]) -> Iterator[Grant]:
    """Yield the grants that can still be given. Another must not stop every sandbox."""
    for kind in Kind:
        if not isinstance(values := lists.get(kind, []), list):
            raise TypeError(f"{kind} of {domain} is not a list")
        for value in values:
            try:
                yield Grant.checked(kind, value)
            except GrantError as err:
                _LOGGER.warning("A stored grant of %s is dropped: %s", domain, err)


def to_give(placer: Placer, domain: str, lists: Mapping[str, Any]) -> set[Grant]:
    """Return the grants that a user names for an integration. This blocks."""
    if placer.find(domain) is None:
        raise GrantError(f"No integration {one_line(domain, 100)!r} is installed")
    return _named(lists)


def to_withdraw(book: Book, domain: str, lists: Mapping[str, Any]) -> Collection[Grant]:
    """Return the grants that a user names, or with `all` every one.

    One that it does not have is an error, lest the user think that access has ended
    which a wider grant still gives.
    """
    if lists.get("all"):
        return book.of(domain)
    named = _named(lists)
    if lacking := sorted(named - book.of(domain)):
        kind, value = lacking[0]
        held = as_lists(book.of(domain)).get(kind)
        raise GrantError(
            f"{one_line(domain, 100)} has no grant {kind} {value}, so nothing was"
            " withdrawn"
            + (f". Of that kind it has {', '.join(held):.500}" if held else "")
        )
    return named


def _named(lists: Mapping[str, Any]) -> set[Grant]:
    if not (grants := from_lists(lists)):
        raise GrantError(f"Name at least one grant. The kinds are {', '.join(Kind)}")
    return grants
