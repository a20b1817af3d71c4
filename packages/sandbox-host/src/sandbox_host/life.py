"""One process of a group, from its start until all that it left is cleared away."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from sandbox_protocol import ChannelClosedError
from sandbox_protocol.text import one_line

from .bridge import SandboxBridge
from .crashes import Crash
from .external.peer import Peer
from .idleness import IdleWatch
from .pace import Pace, deadline
from .process import SandboxProcess
from .stacks import culprit_in
from .watchdog import Watchdog

if TYPE_CHECKING:
    from .supervisor import Supervisor

type Process = SandboxProcess | Peer


class Life:
    """Runs one process with its bridge and its watchdog, and tells how it ended."""

    def __init__(self, supervisor: Supervisor, process: Process) -> None:
        """Take a process that has not been started."""
        self.details = ""
        """Once it has ended, its stacks and last output, as a passage for the log."""
        self._supervisor = supervisor
        self._process = process
        self._bridge: SandboxBridge | None = None
        self._watchdog: Watchdog | None = None
        self._idle_watch: IdleWatch | None = None
        self._began_at = supervisor.hass.loop.time()
        self._ready_at: float | None = None

    async def async_run(
        self,
        on_ready: Callable[[SandboxBridge], Awaitable[None]],
        on_lost: Callable[[], None],
    ) -> Crash:
        """Run the process to its end. `on_lost` comes before the clearing away."""
        supervisor, process = self._supervisor, self._process
        settings = supervisor.own
        problem: Exception
        pace = Pace(process.workers, lambda: process.waits_for_main)
        try:
            async with deadline(settings.ready_seconds, pace.async_stalled):
                channel = await process.async_start()
                self._bridge = bridge = SandboxBridge(supervisor, channel)
                await bridge.async_start()
            self._watchdog = Watchdog(bridge, process, settings.hang_seconds)
            if not settings.external:
                self._idle_watch = IdleWatch(
                    bridge, settings.idle_seconds, supervisor.pauses.async_rest
                )
            await on_ready(bridge)
            self._ready_at = supervisor.hass.loop.time()
            problem = await channel.wait_closed()
        except TimeoutError:
            late = f"it made no progress in starting for {settings.ready_seconds} s"
            problem = TimeoutError(late)
        except Exception as err:  # noqa: BLE001
            problem = err
        finally:
            on_lost()
            if self._watchdog:
                self._watchdog.stop()
            if self._idle_watch:
                self._idle_watch.stop()
            clearing = asyncio.create_task(self._async_clear_away(), eager_start=True)
            try:
                await asyncio.shield(clearing)
            finally:
                # A stop may cancel this task above, and what is unsaved must be saved.
                await clearing
        return self._explain(problem)

    async def _async_clear_away(self) -> None:
        try:
            if self._bridge:
                await self._bridge.async_close()
        finally:
            await self._process.async_end()

    def _explain(self, problem: Exception) -> Crash:
        process, now = self._process, self._supervisor.hass.loop.time()
        uptime = None if self._ready_at is None else now - self._ready_at
        hosted = frozenset(self._bridge.hosted if self._bridge else ())
        # A client that is away or refused is no fault of any integration's.
        if isinstance(process, Peer) and uptime is None:
            return Crash(process.explain(problem), is_absence=True)
        if self._bridge and self._bridge.external.has_left:
            return Crash("its client was stopped", uptime=uptime, is_absence=True)
        if hang := self._watchdog.hang if self._watchdog else None:
            cause, stacks, culprit = hang.cause, hang.stacks, hang.culprit
        else:
            cause, stacks = process.explain(problem), process.stacks
            # A limit or a kill from outside strikes whoever is at work.
            is_own = isinstance(process, SandboxProcess) and process.ended_itself
            culprit = culprit_in(stacks.ending, hosted) if is_own else None
        is_refusal = not isinstance(problem, ChannelClosedError | TimeoutError)
        starting = now - self._began_at - (uptime or 0)
        self.details = stacks.passage + process.output
        return Crash(
            f"{cause}, in {culprit}" if culprit else cause,
            hosted,
            culprit,
            uptime,
            starting + (hang.seconds if hang else 0),
            stacks=stacks,
            may_quote=is_refusal and cause == one_line(str(problem), 1000),
        )
