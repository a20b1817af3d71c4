"""What a crash or a move interrupts, and how the group's next process takes it up."""

import asyncio
from collections.abc import Awaitable
import logging
from typing import TYPE_CHECKING, Any

from homeassistant.config_entries import (
    DISCOVERY_SOURCES,
    SOURCE_REAUTH,
    ConfigEntry,
    ConfigEntryState,
    ConfigFlowContext,
)
from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import discovery_flow

from ._seams.entries import set_retrying
from .limits import RECOVERY_SECONDS

if TYPE_CHECKING:
    from .bridge import SandboxBridge
    from .stand_in import StandIn
    from .supervisor import Supervisor

_LOGGER = logging.getLogger(__name__)

# An entry that failed to unload may well have been running still.
_RUNNING = (ConfigEntryState.LOADED, ConfigEntryState.FAILED_UNLOAD)


class Recovery:
    """Carries one group's work from a process that ended to the next."""

    def __init__(self, supervisor: Supervisor) -> None:
        """Start with nothing interrupted."""
        self._supervisor = supervisor
        self._hass = supervisor.hass
        self.is_due = False
        """Whether the next process has something to take up."""
        self._needing_reauth: set[str] = set()
        self._discoveries: list[tuple[str, ConfigFlowContext, Any]] = []

    @callback
    def async_note_flow(self, domain: str, context: dict[str, Any], data: Any) -> None:
        """Remember a lost config flow, if it is one that no user would start again."""
        source = context.get("source")
        if source == SOURCE_REAUTH:
            self._needing_reauth.add(context["entry_id"])
        elif source in DISCOVERY_SOURCES and data is not None:
            kept: Any = {
                key: context[key]
                for key in context.keys() & {"source", "discovery_key"}
            }
            self._discoveries.append((domain, kept, data))

    @callback
    def async_interrupt(self, error: HomeAssistantError) -> None:
        """Show that the entries have stopped running, and will be set up again."""
        self.is_due = True
        for entry in self._entries():
            # Setting up again is also what asks for reauthentication again.
            if entry.state in _RUNNING or (
                entry.state is ConfigEntryState.SETUP_ERROR
                and entry.entry_id in self._needing_reauth
            ):
                presence = self._supervisor.stand_ins[entry.domain].presence
                presence.interrupted.add(entry.entry_id)
                set_retrying(self._hass, entry, error)
        self._needing_reauth.clear()

    @callback
    def async_explain(self, error: HomeAssistantError) -> None:
        """Give the entries that are down already a newer reason."""
        for entry in self._entries():
            if entry.state is ConfigEntryState.SETUP_RETRY:
                set_retrying(self._hass, entry, error)

    async def async_resume(self, bridge: SandboxBridge) -> None:
        """Bring back what the last process ran, but for what is in quarantine."""
        hass, supervisor = self._hass, self._supervisor
        waiting = set(supervisor.quarantine.admitted)
        is_late = False

        async def take_up(stand_in: StandIn) -> None:
            await self._async_set_up(bridge, stand_in)
            waiting.remove(stand_in.domain)
            if not (waiting or is_late):
                self._finish(bridge)
            if not bridge.has_left:
                stand_in.presence.async_note_set_up()

        tasks = [
            hass.async_create_task(
                take_up(supervisor.stand_ins[each]), eager_start=False
            )
            for each in sorted(waiting)
        ]
        if tasks:
            await asyncio.wait(tasks, timeout=RECOVERY_SECONDS)
        if waiting or not tasks:
            is_late = True
            self._finish(bridge)

    async def _async_set_up(self, bridge: SandboxBridge, stand_in: StandIn) -> None:
        """Try once to set up an integration and its entries."""
        hass, entries = self._hass, self._hass.config_entries
        work: list[Awaitable[object]] = []
        if stand_in.domain in hass.config.components:
            work.append(stand_in.async_resume())
        interrupted = stand_in.presence.interrupted
        for entry in entries.async_entries(stand_in.domain):
            if entry.state is not ConfigEntryState.SETUP_RETRY:
                continue
            if interrupted and entry.entry_id not in interrupted:
                # Its device was out of reach before, and must not hold the others up.
                entries.async_schedule_reload(entry.entry_id)
            else:
                work.append(entries.async_reload(entry.entry_id))
        for result in await asyncio.gather(*work, return_exceptions=True):
            if isinstance(result, Exception):
                _LOGGER.error("Cannot set up %s again: %r", stand_in.domain, result)
        if not bridge.channel.is_closed:
            await bridge.async_take_up(stand_in)

    def _finish(self, bridge: SandboxBridge) -> None:
        """Tell the process that Home Assistant has started, and repeat discoveries."""
        if bridge.channel.is_closed:
            return
        self.is_due = False
        bridge.async_recovered()
        discoveries, self._discoveries = self._discoveries, []
        for discovery in discoveries:
            discovery_flow.async_create_flow(self._hass, *discovery)

    def _entries(self) -> list[ConfigEntry]:
        return [
            entry
            for domain in self._supervisor.stand_ins
            for entry in self._hass.config_entries.async_entries(domain)
        ]
