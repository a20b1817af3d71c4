"""Gives a sandbox of its own to custom code that has come to share one by default.

That is each integration that an earlier version has put in `custom`, and one that
replaces a built-in which was in use. Each set leaves by a move of its own, so it is
whole on one side whatever happens. What cannot leave runs where it did.
"""

from collections.abc import Collection
import logging
from pathlib import Path
import shutil

from ...model.const import CUSTOM, MAIN, OWN_PREFIX
from ...model.errors import PlacementError
from ...model.file_names import installed_custom
from ...model.group_names import is_for_built_ins, own_group
from ...model.limits import MAX_SPLIT_BYTES
from ..fallback.places import read_groups
from ..pins import load_pins
from ..placer import Placer
from ..rules import Placement, Reason
from .journal import Journal
from .parting import Parting
from .plan import make_plan

_LOGGER = logging.getLogger(__name__)


def mixed_groups(config_dir: Path) -> list[str]:
    """Return the default groups that hold custom code. Every start asks this."""
    groups = read_groups(config_dir)
    custom = installed_custom(config_dir).union(load_pins(config_dir))
    found = {groups.get(each, MAIN) for each in custom}
    return sorted(each for each in found if each == CUSTOM or is_for_built_ins(each))


def to_leave(placer: Placer, group: str) -> set[str]:
    """Return the custom integrations that are in a group without the user's word."""
    settings = placer.settings
    # A guess is no ground for moving, and a move would store it before that is told.
    if placer.was_lost or not settings.is_yaml_known:
        return set()
    if settings.of(group).external or settings.of(CUSTOM).external:
        return set()
    members = {k: v for k, v in placer.placed.items() if v.group == group}
    assigned = {k for k, v in members.items() if v.reason is Reason.ASSIGNED}
    # The user has sent custom code there, maybe so that it is with one of the others.
    if assigned if group == CUSTOM else not assigned.isdisjoint(placer.custom):
        return set()
    return (members.keys() & placer.custom) - placer.released.keys()


def split(placer: Placer, journal: Journal, group: str) -> None:
    """Move those out of a group. Raise the first cause for which any is still there."""
    if not (leaving := to_leave(placer, group)):
        return
    parting = Parting(placer, group, copies_all=True)
    # Code that has never run among the built-ins cannot choose some to take along.
    unheard = leaving if is_for_built_ins(group) else ()
    tied = sorted(
        sorted(each & placer.placed.keys())
        for each in parting.tied(unheard)
        if not each.isdisjoint(leaving)
    )
    parts = [each for each in tied if not parting.is_anchored(each)]
    _require_room(placer, parting.unclaimed_bytes * len(parts))
    refusals = []
    for part in parts:
        placements = _placements(placer, part, leaving)
        try:
            plan = make_plan(placer, placements, journal.named)
            parting.furnish(plan)
            parting.hand_down(plan)
            journal.carry_out(plan, placer)
        except PlacementError as err:
            refusals.append(err)
        else:
            _LOGGER.info("%s", "\n".join(plan.lines()))
        finally:
            parting.abandon(placements[part[0]].group)
    parting.abandon(group)
    if refusals:
        raise refusals[0]
    if parts != tied:
        raise PlacementError(
            "An entry names a file in the sandbox's folder by its full path"
        )


def _require_room(placer: Placer, size: int) -> None:
    """Refuse copies that would hold up the start, or leave the home without room."""
    if size > min(MAX_SPLIT_BYTES, shutil.disk_usage(placer.config_dir).free // 2):
        raise PlacementError(
            "The files that are named after no integration are too large to copy for"
            f" each: that would take {size // 2**20 + 1} MiB"
        )


def _placements(
    placer: Placer, part: list[str], custom: Collection[str]
) -> dict[str, Placement]:
    """Return a part's places, in the group of the one that the others depend on."""
    folders = filter(None, map(placer.find, part))
    used = {each for folder in folders for each in placer.uses(folder)}
    first = min(part, key=lambda each: (each not in custom, each not in used, each))
    taken = (each.group for each in placer.placed.values())
    group = own_group(OWN_PREFIX, first, taken)
    return {
        each: Placement(group, Reason.CUSTOM if each == first else Reason.TOGETHER)
        for each in part
    }
