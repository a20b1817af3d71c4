"""The pauses that a group makes by itself, each in a task that outlasts its cause."""

import asyncio
import logging
from typing import TYPE_CHECKING

from homeassistant.core import callback

from .quarantine import Suspicion
from .stand_ins import DATA_STAND_INS

if TYPE_CHECKING:
    from .supervisor import Supervisor

_LOGGER = logging.getLogger(__name__)


class Pauses:
    """Stops one group's process to equip it anew, to rest, or to part the group."""

    def __init__(self, supervisor: Supervisor) -> None:
        """Start with no pause under way."""
        self._supervisor = supervisor
        self._hass = supervisor.hass
        self.lock = asyncio.Lock()
        """Held for the length of any pause, whoever has asked for it."""
        self.refit: asyncio.Task[None] | None = None
        self.rest: asyncio.Task[None] | None = None

    @callback
    def async_refit(self, why: str) -> None:
        """Restart, since a process that is confined cannot be given more."""
        supervisor = self._supervisor

        async def restart() -> None:
            try:
                async with supervisor.async_paused(why):
                    _LOGGER.info("Restarting sandbox %s: %s", supervisor.group, why)
            finally:
                self.refit = None

        if self.refit is None and not supervisor.must_end:
            self.refit = self._hass.async_create_task(restart(), eager_start=False)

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
                    for stand_in in supervisor.stand_ins.values():
                        stand_in.presence.async_clear()
            finally:
                self.rest = None

        if not (self.rest or self.refit or self.lock.locked() or supervisor.must_end):
            self.rest = self._hass.async_create_task(stop(), eager_start=False)

    @callback
    def async_part(self, suspicion: Suspicion) -> None:
        """Part the suspects of a group that has no process, or else keep them out."""
        supervisor = self._supervisor
        mover = self._hass.data[DATA_STAND_INS].manager.mover

        async def part() -> None:
            cause = suspicion.crash.cause
            async with mover.lock, supervisor.async_paused(cause, forgive=False):
                if self._hass.is_stopping:
                    return
                if await mover.async_part(supervisor, suspicion):
                    supervisor.quarantine.async_note_parted()
                else:
                    supervisor.quarantine.async_hold(suspicion)

        self._hass.async_create_task(part(), eager_start=False)
