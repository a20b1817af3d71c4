"""Takes back what was handed over, settles a move, and makes those that are due."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
import logging
from pathlib import Path

from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.hass_dict import HassKey

from ...util.disk import locked
from ..fallback.handover import Handover
from ..fallback.start_stop import open_to_main
from ..placer import Placer
from .choice import choose
from .journal import Journal
from .plan import Plan, make_plan
from .splitting import mixed_groups, split, to_leave

_LOGGER = logging.getLogger(__name__)


@dataclass
class MoveOutcomes:
    """What became of the moves that were waiting, by integration."""

    made: dict[str, Plan] = field(default_factory=dict)
    failed: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The group that it was to move to, and the cause."""
    unsplit: dict[str, tuple[list[str], str]] = field(default_factory=dict)
    """By group, the custom integrations that still have to share it, and the cause."""


DATA_OUTCOMES: HassKey[MoveOutcomes] = HassKey("sandbox.moves")


def complete_moves(config_dir: Path, new_placer: Callable[[], Placer]) -> MoveOutcomes:
    """Call this before Home Assistant has listed its stores or read restore state."""
    outcomes = MoveOutcomes()
    with locked(config_dir):
        Handover(config_dir).take_back()
        journal = Journal(config_dir)
        journal.settle()
        while journal.requests:
            domain, request = next(iter(journal.requests.items()))
            placer = new_placer()
            try:
                placements = choose(placer, domain, request["group"])
                plan = make_plan(placer, placements, journal.named, request["files"])
                journal.carry_out(plan, placer)
            except (HomeAssistantError, OSError) as err:
                _LOGGER.error("Cannot move %s: %s", domain, err)
                outcomes.failed[domain] = (request["group"], str(err))
                journal.requests.pop(domain, None)
                # On a full disk the request stays, and is tried at the next start.
                with suppress(HomeAssistantError, OSError):
                    journal.save()
            else:
                _LOGGER.info("%s", "\n".join(plan.lines()))
                outcomes.made[domain] = plan
        for group in mixed_groups(config_dir):
            _split(new_placer(), journal, group, outcomes)
        open_to_main(config_dir)
    return outcomes


def _split(
    placer: Placer, journal: Journal, group: str, outcomes: MoveOutcomes
) -> None:
    try:
        # A move that could not even be undone must not be forgotten over the next.
        journal.settle()
        split(placer, journal, group)
    except (HomeAssistantError, OSError) as err:
        _LOGGER.warning("Cannot split sandbox %s: %s", group, err)
        staying = sorted(to_leave(placer, group))
        if staying and len(placer.groups()[group]) > 1:
            outcomes.unsplit[group] = (staying, str(err))
