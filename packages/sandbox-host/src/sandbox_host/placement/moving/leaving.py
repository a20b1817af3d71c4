"""Brings every integration to main, and clears Sandbox away. Everything here blocks."""

from collections.abc import Mapping
import logging
from pathlib import Path

from homeassistant.exceptions import HomeAssistantError

from ...model.const import GROUP_NAME, MAIN, PRIVATE_FOLDER, STORES_FOLDER
from ...util.disk import listing
from .. import hook
from ..fallback.handover import Handover
from ..placer import Placer
from .choice import choose
from .journal import Journal
from .leftovers import Leftovers
from .plan import Plan, make_plan
from .traces import forget_in_registries, remove_own_files

_LOGGER = logging.getLogger(__name__)


def sandboxed(placer: Placer) -> dict[str, str]:
    """Return the group of each integration that is stored as sandboxed."""
    placed = sorted(placer.placed.copy().items())
    return {domain: each.group for domain, each in placed if each.group != MAIN}


def plan_move_to_main(placer: Placer, journal: Journal) -> Plan | None:
    """Plan the move of every sandboxed integration to main, or raise. This blocks."""
    placements = {
        domain: choose(placer, domain, MAIN)[domain] for domain in sandboxed(placer)
    }
    return make_plan(placer, placements, journal.named) if placements else None


def leave(
    config_dir: Path, journal: Journal, were: Mapping[str, str] = {}
) -> list[str]:
    """Move all to main or none, remove every trace of Sandbox, and say what moved.

    `were` has the groups of those that have just been moved. No sandbox may be running.
    """
    placer = Placer(config_dir)
    groups = {**were, **sandboxed(placer)}
    if plan := plan_move_to_main(placer, journal):
        journal.carry_out(plan, placer)
    Handover(config_dir).bring_unclaimed_home(set(groups.values()))
    for group in _groups_on_disk(config_dir):
        members = [each for each in groups if groups[each] == group]
        Leftovers(placer, group, members).bring_home()
    hook.remove(config_dir)
    forget_in_registries(config_dir)
    remove_own_files(config_dir)
    if plan:
        plan.left = {k: v for k, v in plan.left.items() if (config_dir / k).exists()}
    return plan.lines() if plan else []


def _groups_on_disk(config_dir: Path) -> list[str]:
    names = (listing(config_dir / each) for each in (STORES_FOLDER, PRIVATE_FOLDER))
    return sorted(filter(GROUP_NAME.fullmatch, set().union(*names)))


def kept_folders(config_dir: Path) -> list[str]:
    """Return the folders that leaving could not empty."""
    return [e for e in (STORES_FOLDER, PRIVATE_FOLDER) if (config_dir / e).exists()]


def rescue(config_dir: Path, journal: Journal) -> dict[str, str]:
    """Move to main each integration that can be, since no sandbox will start again.

    Return the group that each was in.
    """
    placer = Placer(config_dir)
    for domain in (members := sandboxed(placer)):
        try:
            plan = make_plan(placer, choose(placer, domain, MAIN), journal.named)
            journal.carry_out(plan, placer)
        except (HomeAssistantError, OSError) as err:
            _LOGGER.error("Cannot move %s to main: %s", domain, err)
        else:
            _LOGGER.warning("%s", "\n".join(plan.lines()))
    Handover(config_dir).bring_unclaimed_home(set(members.values()))
    return members
