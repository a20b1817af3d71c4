"""The pauses that a group makes by itself, each in a task that outlasts its cause."""

import asyncio
from contextlib import AbstractAsyncContextManager
import logging
from typing import Protocol

from homeassistant.core import HomeAssistant, callback

from ..features.hosted import HostedIntegration

_LOGGER = logging.getLogger(__name__)


class Pausable(Protocol):
    """A group whose process can be stopped for a while."""

    group: str
    integrations: dict[str, HostedIntegration]

    @property
    def must_end(self) -> bool:
        """Return whether no process is to run for now."""

    def async_paused(
        self, why: str, *, resume: bool = True
    ) -> AbstractAsyncContextManager[None]:
        """Stop the process, and with `resume` start another afterwards."""


class Pauses:
    """Stops one group's process to equip it anew, or to rest."""

    def __init__(self, hass: HomeAssistant, supervisor: Pausable) -> None:
        """Start with no pause under way."""
        self._supervisor = supervisor
        self._hass = hass
        self.lock = asyncio.Lock()
        """Held for the length of any pause, whoever has asked for it."""
        self.pending_restart: asyncio.Task[None] | None = None
        self.rest: asyncio.Task[None] | None = None

    @callback
    def async_restart_soon(self, why: str) -> None:
        """Restart, since a process that is confined cannot be given more."""
        supervisor = self._supervisor

        async def restart() -> None:
            try:
                async with supervisor.async_paused(why):
                    _LOGGER.info("Restarting sandbox %s: %s", supervisor.group, why)
            finally:
                self.pending_restart = None

        if self.pending_restart is None and not supervisor.must_end:
            self.pending_restart = self._hass.async_create_task(
                restart(), eager_start=False
            )

    @callback
    def async_rest(self) -> None:
        """Stop a process that is idle. The next need starts another."""
        supervisor = self._supervisor

        async def stop() -> None:
            try:
                async with supervisor.async_paused("it is idle", resume=False):
                    _LOGGER.debug(
                        "Sandbox %s is idle, and has stopped", supervisor.group
                    )
                    for integration in supervisor.integrations.values():
                        integration.presence.async_clear()
            finally:
                self.rest = None

        if not (
            self.rest
            or self.pending_restart
            or self.lock.locked()
            or supervisor.must_end
        ):
            self.rest = self._hass.async_create_task(stop(), eager_start=False)
