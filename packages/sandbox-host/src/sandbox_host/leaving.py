"""Takes Sandbox out of a home, and leaves no integration without its data.

In a running home this waits until Home Assistant has written its stores for the last
time. So the next start finds everything on main, even if this folder is gone by then.
"""

from contextlib import suppress
import logging
from pathlib import Path

from homeassistant.const import EVENT_HOMEASSISTANT_CLOSE
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey

from . import const, hook
from .const import DOMAIN, MAIN, PRIVATE_FOLDER, STORES_FOLDER
from .fallback.disk import locked
from .fallback.handover import Handover
from .fallback.start_stop import close_down
from .markdown import code
from .moving.choice import choose
from .moving.journal import Journal
from .moving.plan import Plan, make_plan
from .placement import Placer
from .restarting import RestartFlow
from .stand_ins import DATA_STAND_INS
from .tidying import remove_tree

_LOGGER = logging.getLogger(__name__)

DATA_DEPARTURE: HassKey[Departure] = HassKey("sandbox.departure")
ISSUE_ID = "removed"

_RECORDS = (
    const.MOVES_FILE,
    const.PINS_FILE,
    const.RELEASED_FILE,
    const.SETTINGS_FILE,
    const.PLACEMENTS_SPARE,
    const.PLACEMENTS_FILE,
)
_CACHES = (
    const.DATA_FILES_FOLDER,
    const.REQUIREMENTS_FOLDER,
    const.SOURCES_FOLDER,
    const.TEMP_FOLDER,
)


def sandboxed(placer: Placer) -> dict[str, str]:
    """Return the group of each integration that is stored as sandboxed."""
    placed = sorted(placer.placed.copy().items())
    return {domain: each.group for domain, each in placed if each.group != MAIN}


def plan_homecoming(placer: Placer, journal: Journal) -> Plan | None:
    """Plan the move of every sandboxed integration to main, or raise. This blocks."""
    placements = {
        domain: choose(placer, domain, MAIN)[domain] for domain in sandboxed(placer)
    }
    return make_plan(placer, placements, journal.named) if placements else None


def leave(config_dir: Path, journal: Journal) -> list[str]:
    """Move all to main or none, remove the hook and the records, and say what moved.

    No sandbox may be running. This blocks.
    """
    placer = Placer(config_dir)
    groups = set(sandboxed(placer).values())
    if plan := plan_homecoming(placer, journal):
        journal.carry_out(plan, placer)
    Handover(config_dir).bring_unclaimed_home(groups)
    hook.remove(config_dir)
    for name in _RECORDS:
        (config_dir / name).unlink(missing_ok=True)
    for name in _CACHES:
        remove_tree(config_dir / name)
    for name in (STORES_FOLDER, PRIVATE_FOLDER):
        for folder, _, _ in (config_dir / name).walk(top_down=False):
            with suppress(OSError):
                folder.rmdir()
    return plan.lines() if plan else []


def rescue(config_dir: Path, journal: Journal) -> None:
    """Move to main each integration that can be, since no sandbox will start again."""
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


class Departure:
    """Leaves as Home Assistant stops, if the user wants that or has deleted Sandbox."""

    def __init__(self, hass: HomeAssistant, *, is_in_yaml: bool) -> None:
        """Start with no wish to leave."""
        self.is_wanted = False
        self._hass = hass
        self._is_in_yaml = is_in_yaml
        self._placer = hass.data[DATA_STAND_INS].placer

    @callback
    def async_start(self) -> None:
        """Wait for the stop."""
        self._hass.data[DATA_DEPARTURE] = self
        self._hass.bus.async_listen_once(EVENT_HOMEASSISTANT_CLOSE, self._async_close)
        # The registry keeps an issue out of sight until it is raised again. One that
        # was persistent would outlive this folder.
        if ir.async_get(self._hass).async_get_issue(DOMAIN, ISSUE_ID):
            self._ask()

    @callback
    def async_entry_added(self) -> None:
        """Stay."""
        self.is_wanted = False
        ir.async_delete_issue(self._hass, DOMAIN, ISSUE_ID)

    @callback
    def async_entry_removed(self) -> None:
        """Ask before code that was confined runs on main."""
        self.is_wanted = not (self._is_in_yaml or sandboxed(self._placer))
        self._ask()

    def _ask(self) -> None:
        if self._is_in_yaml or not (domains := sandboxed(self._placer)):
            return
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            ISSUE_ID,
            is_fixable=True,
            severity=ir.IssueSeverity.WARNING,
            translation_key=ISSUE_ID,
            translation_placeholders={"integrations": ", ".join(map(code, domains))},
        )

    async def _async_close(self, _: Event) -> None:
        is_a_copy = Path(__file__).parent.parent.name == "custom_components"
        if self.is_wanted or is_a_copy:
            await self._hass.async_add_executor_job(self._leave)

    def _leave(self) -> None:
        is_deleted = not Path(__file__).with_name("manifest.json").exists()
        if not (self.is_wanted or is_deleted):
            return
        config_dir = self._placer.config_dir
        try:
            with locked(config_dir):
                Handover(config_dir).take_back()
                try:
                    journal = Journal(config_dir)
                    journal.settle()
                    if is_deleted:
                        rescue(config_dir, journal)
                    lines = leave(config_dir, journal)
                finally:
                    close_down(config_dir)
        except (HomeAssistantError, OSError) as err:
            _LOGGER.error(
                "Some integrations cannot be moved to main. Their data stays in the"
                " folders of their sandboxes, and main has links to it: %s",
                err,
            )
        else:
            _LOGGER.warning("%s", "\n".join(["Sandbox has left this home.", *lines]))


class LeaveFlow(RestartFlow):
    """Brings every integration home, by way of a restart."""

    async def async_restart(self) -> None:
        """Restart, unless the move would be refused."""
        if not await async_setup_component(self.hass, DOMAIN, {}):
            raise HomeAssistantError("Sandbox cannot be set up")
        placer = self.hass.data[DATA_STAND_INS].placer
        await self.hass.async_add_executor_job(
            lambda: plan_homecoming(placer, Journal(placer.config_dir))
        )
        await super().async_restart()
        self.hass.data[DATA_DEPARTURE].is_wanted = True
