"""Built-in integrations that use each other's objects when both are set up.

Sonos hands a speaker to Plex's code, and such an object cannot cross. So they all get
one sandbox, and one that is new follows those that are there already. This is pure.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Final

from ..model.const import BUILT_IN, BUILT_IN_PREFIX, MAIN
from .lists import LINKS, RIGHTS

PLAYERS: Final = f"{BUILT_IN_PREFIX}players"
LINKED: Final = frozenset(LINKS).union(*LINKS.values())


def partners(domain: str) -> list[str]:
    """Return those that use an integration, or that it uses."""
    users = (each for each, used in LINKS.items() if domain in used)
    return sorted({*LINKS.get(domain, ()), *users})


def used_by_custom(uses: Iterable[str], files: Collection[str]) -> frozenset[str]:
    """Return those that a custom integration has to be beside, going by its files."""
    return LINKED & {*uses, *(["cast"] if "cast.py" in files else [])}


def places_beside(
    settled: Mapping[str, str], closed: Collection[str] = ()
) -> dict[str, str]:
    """Return the group of each that follows another, given those that have a place.

    None follows another into a `closed` group.
    """
    places = {}
    for domain in LINKED - settled.keys():
        beside = [settled[each] for each in partners(domain) if each in settled]
        # With no partner yet, it goes where the next would have to.
        if MAIN in (beside or [settled[each] for each in LINKED & settled.keys()]):
            places[domain] = MAIN
        for group in beside:
            if group not in closed and not (group == BUILT_IN and domain in RIGHTS):
                places.setdefault(domain, group)
    return places
