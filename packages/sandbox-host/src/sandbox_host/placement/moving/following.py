"""Works out how the limits of integrations follow them to another group.

Options are a group's. One that the movers have to themselves takes their limits. Those
of a shared one stay as they are, since a change would hit or favour the others. Then a
part of the network that was closed stops the move, and any other difference is told.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ...model.const import BUILT_IN, CUSTOM, MAIN
from ...model.errors import PlacementError
from ...model.settings import ACCESS, FOR_EXTERNAL, LIMITS, NETWORK, Settings, part_of
from ...util.phrases import Phrase
from ..placer import Placer
from ..rules import Placement


def follow(
    placer: Placer, placements: Mapping[str, Placement]
) -> tuple[dict[str, Any], list[Phrase]]:
    """Return the options to give the new group, and what to tell the user. Or raise."""
    settings, group = placer.settings, next(iter(placements.values())).group
    # One that has not run yet may have been given limits all the same.
    now = placer.place_all(placements) | placer.placed
    sides = {now[each].group: each for each in reversed([*placements]) if each in now}
    # A group follows the options of its origins anyway, or has the user's own.
    same = (MAIN, group, *settings.origins(group))
    sides = {side: each for side, each in sides.items() if side not in same}
    if sides and group != MAIN and not settings.is_yaml_known:
        raise PlacementError(
            "Sandbox's options in configuration.yaml cannot be read, so there is no"
            " telling which limits hold. Mend them first"
        ).worded("bad_yaml")
    given: dict[str, Any] = {}
    if group != MAIN and not _is_shared(placer, group, placements):
        given = _limits(settings, sides, group)
        if len(sides) == 1 and not _is_shared(placer, side := min(sides), placements):
            given |= _access(settings, side, group)
    own = part_of(settings.chosen, group) | given
    after = replace(settings, chosen=settings.chosen_with(group, own))
    notes = [
        note
        for side, domain in sides.items()
        for note in _differences(after, domain, side, group)
    ]
    members = placer.groups().get(group, ())
    others = [each for each in members if each not in placements]
    if others and any(each not in members for each in placements):
        notes.append(_note("shares", others=", ".join(others)))
    return given, notes


def _note(key: str, **words: object) -> Phrase:
    return Phrase(f"move_note.{key}", {k: str(v) for k, v in words.items()})


def _is_shared(placer: Placer, group: str, movers: Collection[str]) -> bool:
    """Return whether a group's options hold for others too, or are meant to."""
    return group in (BUILT_IN, CUSTOM) or any(
        group in (name, *placer.settings.origins(name))
        for name, members in placer.groups().items()
        if any(each not in movers for each in members)
    )


def _limits(settings: Settings, sides: Collection[str], group: str) -> dict[str, Any]:
    """Return each limit that is set on a side. Of several, the strictest holds."""
    there, fixed = settings.beyond_defaults(group), part_of(settings.yaml, group)
    names = LIMITS.keys() & FOR_EXTERNAL if settings.of(group).external else LIMITS
    given = {}
    for name in (each for each in names if each not in fixed):
        if any(name in settings.beyond_defaults(side) for side in sides):
            value = min(getattr(settings.of(side), name) for side in sides)
            if name not in there or value < there[name]:
                given[name] = value
    return given


def _access(settings: Settings, side: str, group: str) -> dict[str, Any]:
    """Return the devices and paths that were chosen for the movers alone."""
    if settings.of(group).external:
        return {}
    chosen, there = part_of(settings.chosen, side), settings.beyond_defaults(group)
    return {k: v for k, v in chosen.items() if k in ACCESS and k not in there}


def _differences(
    settings: Settings, domain: str, side: str, group: str
) -> list[Phrase]:
    """Return what an integration's options become, or raise if that opens a network."""
    old, said = settings.of(side), settings.beyond_defaults(side)
    closed = [name for name in NETWORK if not getattr(old, name)]
    held = [name for name in LIMITS if name in closed or name in said.keys() - NETWORK]
    if group == MAIN:
        return (
            [_note("unlimited", integration=domain, options=", ".join(held))]
            if held
            else []
        )
    new, notes = settings.of(group), []
    for name in held:
        was, becomes = getattr(old, name), getattr(new, name)
        if name in closed:
            if not (becomes and new.network):
                continue
            # For a group that main does not start, this leaves it to whatever does.
            if not (new.external and part_of(settings.yaml, group).get(name)):
                raise PlacementError(
                    f"{domain} has {name} off in {side}, and would have it on in"
                    f" {group}. Give the two the same first, or choose a new group"
                ).worded("opens_network", group=group)
        if new.external and name not in FOR_EXTERNAL:
            notes.append(_note("external", option=name, group=group))
        elif was != becomes:
            notes.append(_note("differs", option=name, new=becomes, old=was))
    return notes + [
        _note("loses", integration=domain, lost=", ".join(lost), option=name)
        for name in ACCESS
        if (lost := [e for e in getattr(old, name) if e not in getattr(new, name)])
    ]
