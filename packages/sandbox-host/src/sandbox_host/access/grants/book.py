"""Every integration's grants, and their stored form. This needs no running home."""

from collections.abc import Collection, Iterator, Mapping
import logging
from typing import Any, Final, Self

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...model.errors import GrantError
from ...model.limits import MAX_GRANTS
from ..forgetting import LastSeen, seen_as_stored, seen_from_stored
from ..inventory import Inventory
from .kinds import Grant, as_lists, from_lists

_LOGGER = logging.getLogger(__name__)

KEY: Final = "sandbox.grants"
VERSION: Final = 2


class GrantRecords(dict[str, frozenset[Grant]]):
    """The grants, by integration."""

    def __init__(self) -> None:
        """Start with none."""
        self.declined: dict[str, frozenset[Grant]] = {}
        """What each has asked for, and the user has said no to."""
        self.seen: dict[str, LastSeen] = {}

    @classmethod
    def from_stored(cls, data: Mapping[str, Any] | None) -> Self:
        """Read the data of the store, if there is one. Version 1 has only grants."""
        book = cls()
        if data:
            book.update(_by_domain(data["integrations"]))
            book.declined = _by_domain(data.get("declined", {}))
            book.seen = seen_from_stored(data.get("seen", {}))
        return book

    def as_stored(self) -> dict[str, Any]:
        """Return the data of the store."""
        return {
            "integrations": {name: as_lists(self[name]) for name in sorted(self)},
            "declined": {k: as_lists(self.declined[k]) for k in sorted(self.declined)},
            "seen": seen_as_stored(self.seen, self.domains()),
        }

    def domains(self) -> set[str]:
        """Return the integrations that have a grant, or have been declined one."""
        return {*self, *self.declined}

    def of(self, domain: str) -> frozenset[Grant]:
        """Return one integration's grants."""
        return self.get(domain, frozenset())

    def declined_of(self, domain: str) -> frozenset[Grant]:
        """Return what one integration has been declined."""
        return self.declined.get(domain, frozenset())

    def decline(self, domain: str, grants: Collection[Grant]) -> None:
        """Say no to those of these that an integration does not have."""
        declined = self.declined_of(domain).union(grants) - self.of(domain)
        _put(self.declined, domain, declined)

    def forget(self, domain: str) -> None:
        """Drop all answers about an integration."""
        for each in (self, self.declined, self.seen):
            each.pop(domain, None)

    def change(
        self, domain: str, add: Collection[Grant] = (), remove: Collection[Grant] = ()
    ) -> bool:
        """Give and withdraw grants, and return whether that changed anything."""
        before = self.of(domain)
        after = before.difference(remove).union(add)
        if len(after) > max(MAX_GRANTS, len(before)):
            raise GrantError(
                f"{domain} may have {MAX_GRANTS} grants. One for an area, a label or a"
                " domain can take the place of many",
                "too_many_permissions",
                integration=domain,
                limit=str(MAX_GRANTS),
            )
        _put(self, domain, after)
        _put(self.declined, domain, self.declined_of(domain) - after)
        return after != before


def _put(
    by_domain: dict[str, frozenset[Grant]], domain: str, grants: frozenset[Grant]
) -> None:
    if grants:
        by_domain[domain] = grants
    else:
        by_domain.pop(domain, None)


def _by_domain(stored: Mapping[str, Any]) -> dict[str, frozenset[Grant]]:
    return {name: frozenset(_stored(name, each)) for name, each in stored.items()}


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


def to_give(inventory: Inventory, domain: str, lists: Mapping[str, Any]) -> set[Grant]:
    """Return the grants that a user names for an integration. This blocks."""
    if inventory.find(domain) is None:
        name = one_line(domain, 100)
        raise GrantError(
            f"No integration {name!r} is installed",
            "unknown_integration",
            integration=name,
        )
    return _named(lists)


def to_withdraw(
    has: frozenset[Grant], domain: str, lists: Mapping[str, Any]
) -> Collection[Grant]:
    """Return the grants that a user names, or with `all` every one that it has.

    One that it does not have is an error, lest the user think that access has ended
    which a wider grant still gives.
    """
    if lists.get("all"):
        return has
    named = _named(lists)
    if lacking := sorted(named - has):
        kind, value = lacking[0]
        held = as_lists(has).get(kind)
        raise GrantError(
            f"{one_line(domain, 100)} has no grant {kind} {value}, so nothing was"
            " withdrawn"
            + (f". Of that kind it has {', '.join(held):.500}" if held else ""),
            "permission_not_held",
            integration=one_line(domain, 100),
            permission=f"{kind} {value}",
        )
    return named


def _named(lists: Mapping[str, Any]) -> set[Grant]:
    if not (grants := from_lists(lists)):
        kinds = ", ".join(Kind)
        raise GrantError(
            f"Name at least one grant. The kinds are {kinds}",
            "no_permission_named",
            kinds=kinds,
        )
    return grants
