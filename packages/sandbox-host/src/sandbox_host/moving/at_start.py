"""Takes back what was handed over, settles a move, and makes those that wait."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
import logging
from pathlib import Path

from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.hass_dict import HassKey

from ..fallback.disk import locked
from ..fallback.handover import Handover
from ..fallback.start_stop import open_to_main
from ..placement import Placer
from .choice import choose
from .journal import Journal
from .plan import Plan, make_plan

_LOGGER = logging.getLogger(__name__)


@dataclass
class Outcomes:
    """What became of the moves that were waiting, by integration."""

    made: dict[str, Plan] = field(default_factory=dict)
    failed: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The group that it was to move to, and the cause."""


DATA_OUTCOMES: HassKey[Outcomes] = HassKey("sandbox.moves")


def complete_moves(config_dir: Path, new_placer: Callable[[], Placer]) -> Outcomes:
    """Call this before Home Assistant has listed its stores or read restore state."""
    outcomes = Outcomes()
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
        open_to_main(config_dir)
    return outcomes
