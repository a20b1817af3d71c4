"""What a crash or a move interrupts, and how the group's next process takes it up."""

import asyncio
from collections.abc import Awaitable, Mapping
import logging

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import discovery_flow

from ..features.group import Backlog
from ..features.hosted import HostedIntegration
from ..ha.entries import set_retrying
from ..model.limits import RECOVERY_SECONDS
from ..session.bridge import SandboxBridge
from .crashes.quarantine import Quarantine

_LOGGER = logging.getLogger(__name__)

# An entry that failed to unload may well have been running still.
_RUNNING = (ConfigEntryState.LOADED, ConfigEntryState.FAILED_UNLOAD)


class Recovery:
    """Carries one group's work from a process that ended to the next."""

    def __init__(
        self,
        hass: HomeAssistant,
        integrations: Mapping[str, HostedIntegration],
        quarantine: Quarantine,
    ) -> None:
        """Start with nothing interrupted."""
        self._hass = hass
        self._integrations = integrations
        self._quarantine = quarantine
        self.backlog = Backlog()

    @callback
    def async_interrupt(self, error: HomeAssistantError) -> None:
        """Show that the entries have stopped running, and will be set up again."""
        self.backlog.is_due = True
        for entry in self._entries():
            # Setting up again is also what asks for reauthentication again.
            if entry.state in _RUNNING or (
                entry.state is ConfigEntryState.SETUP_ERROR
                and entry.entry_id in self.backlog.needing_reauth
            ):
                presence = self._integrations[entry.domain].presence
                presence.interrupted.add(entry.entry_id)
                set_retrying(self._hass, entry, error)
        self.backlog.needing_reauth.clear()

    @callback
    def async_explain(self, error: HomeAssistantError) -> None:
        """Give the entries that are down already a newer reason."""
        for entry in self._entries():
            if entry.state is ConfigEntryState.SETUP_RETRY:
                set_retrying(self._hass, entry, error)

    async def async_resume(self, bridge: SandboxBridge) -> None:
        """Bring back what the last process ran, but for what is in quarantine."""
        hass = self._hass
        waiting = set(self._quarantine.admitted)
        is_late = False

        async def take_up(integration: HostedIntegration) -> None:
            await self._async_set_up(bridge, integration)
            waiting.remove(integration.domain)
            if not (waiting or is_late):
                self._finish(bridge)
            if not bridge.has_left:
                integration.presence.async_note_set_up()

        tasks = [
            hass.async_create_task(take_up(self._integrations[each]), eager_start=False)
            for each in sorted(waiting)
        ]
        if tasks:
            await asyncio.wait(tasks, timeout=RECOVERY_SECONDS)
        if waiting or not tasks:
            is_late = True
            self._finish(bridge)

    async def _async_set_up(
        self, bridge: SandboxBridge, integration: HostedIntegration
    ) -> None:
        """Try once to set up an integration and its entries."""
        hass, entries = self._hass, self._hass.config_entries
        work: list[Awaitable[object]] = []
        if integration.domain in hass.config.components:
            work.append(integration.async_resume())
        interrupted = integration.presence.interrupted
        for entry in entries.async_entries(integration.domain):
            if entry.state is not ConfigEntryState.SETUP_RETRY:
                continue
            if interrupted and entry.entry_id not in interrupted:
                # Its device was out of reach before, and must not hold the others up.
                entries.async_schedule_reload(entry.entry_id)
            else:
                work.append(entries.async_reload(entry.entry_id))
        for result in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(result, Exception):
                _LOGGER.error("Cannot set up %s again: %r", integration.domain, result)
        if not bridge.channel.is_closed:
            await bridge.async_take_up(integration)

    def _finish(self, bridge: SandboxBridge) -> None:
        """Tell the process that Home Assistant has started, and repeat discoveries."""
        if bridge.channel.is_closed:
            return
        self.backlog.is_due = False
        bridge.async_recovered()
        for backlog in (self.backlog, *(e.missed for e in self._integrations.values())):
            discoveries, backlog.discoveries = backlog.discoveries, {}
            for discovery in discoveries.values():
                discovery_flow.async_create_flow(self._hass, *discovery)

    def _entries(self) -> list[ConfigEntry]:
        return [
            entry
            for domain in self._integrations
            for entry in self._hass.config_entries.async_entries(domain)
        ]
