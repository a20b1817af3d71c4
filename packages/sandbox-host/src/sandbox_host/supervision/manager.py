"""All the groups of one Home Assistant."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from ..access.grants.store import SIGNAL_GRANTS
from ..model.copy_folder import groups_with_copies
from ..model.settings import PARTED, Settings, save_chosen
from ..placement.placer import Placer
from .mover import Mover
from .preloading import async_fitted_template
from .processes.levels import ConfinementLevels
from .remote.machines import Machines
from .remote.view import LinkView
from .supervisor import Supervisor


class SandboxManager:
    """Keeps one supervisor for each group."""

    def __init__(
        self,
        hass: HomeAssistant,
        settings: Settings,
        placer: Placer,
        new_supervisor: Callable[..., Supervisor],
    ) -> None:
        """Start with no process running."""
        self._hass = hass
        self.settings = settings
        self._placer = placer
        self._new_supervisor = new_supervisor
        self.levels = ConfinementLevels(hass, self._placer.config_dir)
        self._supervisors: dict[str, Supervisor] = {}
        self._saving = asyncio.Lock()
        self.mover = Mover(hass, placer, self.async_supervisor, self._async_note_parted)
        self._template = async_fitted_template(hass, placer)
        self.machines = Machines(
            hass,
            settings,
            placer.config_dir,
            lambda group, why: self.async_supervisor(group).async_paused(why),
        )
        self._view = LinkView(hass, self.machines)

    async def async_start(self) -> None:
        """Follow the grants of files, and wait for the external and remote groups."""
        hass = self._hass
        await self.machines.async_load()
        async_dispatcher_connect(hass, SIGNAL_GRANTS, self.async_refresh_copies)
        config_dir = self._placer.config_dir
        for group in await hass.async_add_executor_job(groups_with_copies, config_dir):
            await self.async_supervisor(group).copies.async_update()
        remote = [machine.group for machine in self.machines]
        for group in (*self.settings.external_groups, *remote):
            self.async_supervisor(group).async_start()
        self._let_clients_in()

    def _let_clients_in(self) -> None:
        self._hass.http.register_view(self._view)

    async def async_choose(self, chosen: dict[str, Any]) -> None:
        """Store what the user has chosen, and restart each group that it changes."""
        settings, supervisors = self.settings, list(self._supervisors.values())
        before = [(each.own, settings.require_confinement) for each in supervisors]
        async with self._saving:
            # A group may have been parted since the caller read the settings.
            parted = {k: v for k, v in settings.chosen.items() if k == PARTED}
            await self._async_save(chosen | parted)
        await asyncio.gather(
            *(
                each.async_restart("its settings have changed")
                for each, old in zip(supervisors, before, strict=True)
                if (each.own, settings.require_confinement) != old
            )
        )

    async def _async_note_parted(self, group: str, origin: str) -> None:
        """Store that a new group has the settings of the one that it comes from."""
        async with self._saving:
            chosen = self.settings.chosen
            parted = {**chosen.get(PARTED, {}), group: origin}
            await self._async_save({**chosen, PARTED: parted})

    async def _async_save(self, chosen: dict[str, Any]) -> None:
        config_dir = self._placer.config_dir
        await self._hass.async_add_executor_job(save_chosen, config_dir, chosen)
        self.settings.chosen = chosen

    async def async_refresh_copies(self, domain: str) -> None:
        """Return once an integration's group has the files that it is granted."""
        for supervisor in list(self._supervisors.values()):
            if domain in supervisor.members:
                await supervisor.copies.async_refresh()

    @property
    def supervisors(self) -> Mapping[str, Supervisor]:
        """Return the supervisors that have been needed so far, by group."""
        return self._supervisors

    @callback
    def async_supervisor(self, group: str) -> Supervisor:
        """Return a group's supervisor. That does not start its process."""
        if group not in self._supervisors:
            self._supervisors[group] = self._new_supervisor(
                self._hass,
                group,
                self.settings,
                self.levels,
                self._placer,
                self.mover.async_part_later,
            )
        return self._supervisors[group]

    @callback
    def async_groups(self) -> dict[str, dict[str, Any]]:
        """Describe each group that has an integration placed in it, or is in use."""
        names = sorted({*self._placer.groups(), *self._supervisors})
        return {name: self.async_supervisor(name).describe() for name in names}

    async def async_stop(self, _: Event) -> None:
        """Stop every group, and wait for their final writes."""
        self.machines.async_stopping()
        async with self.mover.lock:
            await asyncio.gather(
                *(each.async_stop() for each in self._supervisors.values())
            )
        self.machines.async_stop()
        await asyncio.gather(
            self._view.async_wait_closed(), self._template.async_stop()
        )
