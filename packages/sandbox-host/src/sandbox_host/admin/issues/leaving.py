"""Takes Sandbox out of a home, and leaves no integration without its data.

In a running home this waits until Home Assistant has written its stores for the last
time. So the next start finds everything on main, even if this folder is gone by then.
"""

import logging
from pathlib import Path

from homeassistant.const import EVENT_HOMEASSISTANT_CLOSE
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import issue_registry as ir
from homeassistant.setup import async_setup_component
from homeassistant.util.hass_dict import HassKey

from ...loading.stand_in import DATA_STAND_INS
from ...model import const
from ...model.const import DOMAIN
from ...model.issues import async_raise_issue
from ...placement.fallback.handover import Handover
from ...placement.fallback.start_stop import close_down
from ...placement.moving.journal import Journal
from ...placement.moving.leaving import (
    kept_folders,
    leave,
    plan_move_to_main,
    rescue,
    sandboxed,
)
from ...util.disk import locked
from ...util.markdown import code
from ...util.phrases import Phrase
from .restarting import RestartFlow

__all__ = ["DATA_UNINSTALLER", "ISSUE_ID", "LeaveFlow", "Uninstaller", "sandboxed"]

_LOGGER = logging.getLogger(__name__)

_FOLDER = Path(__file__).parents[2]

DATA_UNINSTALLER: HassKey[Uninstaller] = HassKey(const.UNINSTALLER_KEY)
ISSUE_ID = "removed"


class Uninstaller:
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
        self._hass.data[DATA_UNINSTALLER] = self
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
        groups = ", ".join(map(code, sorted(self._placer.settings.remote)))
        remote = Phrase("removed_remote", {"groups": groups})
        async_raise_issue(
            self._hass,
            ISSUE_ID,
            {
                "integrations": ", ".join(map(code, domains)),
                "remote": remote.in_words(self._hass) if groups else "",
            },
            is_fixable=True,
        )

    async def _async_close(self, _: Event) -> None:
        is_a_copy = _FOLDER.parent.name == "custom_components"
        if self.is_wanted or is_a_copy:
            await self._hass.async_add_executor_job(self._leave)

    def _leave(self) -> None:
        is_deleted = not (_FOLDER / "manifest.json").exists()
        if not (self.is_wanted or is_deleted):
            return
        config_dir = self._placer.config_dir
        try:
            with locked(config_dir):
                Handover(config_dir).take_back()
                try:
                    journal = Journal(config_dir)
                    journal.settle()
                    were = rescue(config_dir, journal) if is_deleted else {}
                    lines = leave(config_dir, journal, were)
                finally:
                    close_down(config_dir)
        except (HomeAssistantError, OSError) as err:
            _LOGGER.error(
                "Some integrations cannot be moved to main. Their data stays in the"
                " folders of their sandboxes, and main has links to it: %s",
                err,
            )
        else:
            lines += (
                f"Some files stay in {each}." for each in kept_folders(config_dir)
            )
            _LOGGER.warning("%s", "\n".join(["Sandbox has left this home.", *lines]))


class LeaveFlow(RestartFlow):
    """Brings every integration home, by way of a restart."""

    async def async_restart(self) -> None:
        """Restart, unless the move would be refused."""
        if not await async_setup_component(self.hass, DOMAIN, {}):
            raise HomeAssistantError("Sandbox cannot be set up")
        placer = self.hass.data[DATA_STAND_INS].placer
        await self.hass.async_add_executor_job(
            lambda: plan_move_to_main(placer, Journal(placer.config_dir))
        )
        await super().async_restart()
        self.hass.data[DATA_UNINSTALLER].is_wanted = True
