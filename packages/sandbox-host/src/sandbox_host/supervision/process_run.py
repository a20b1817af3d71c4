"""One process of a group, from its start until all that it left is cleared away."""

import asyncio
from collections.abc import Awaitable, Callable, Collection

from sandbox_protocol import Channel, ChannelClosedError
from sandbox_protocol.processes.pace import deadline

from ..features.hosted import HostedIntegration
from ..features.lifecycle.external import ExternalBridge
from ..model.settings import GroupSettings
from ..session.bridge import SandboxBridge
from .crashes.crash import Crash
from .endings import by_error, ending
from .idleness import IdleWatch
from .processes.external_process import ExternalProcess, Process
from .processes.process import SandboxProcess
from .processes.stacks import culprit_in
from .watchdog import Watchdog


class ProcessRun:
    """Runs one process with its bridge and its watchdog, and tells how it ended."""

    def __init__(
        self,
        process: Process,
        settings: GroupSettings,
        integrations: Collection[HostedIntegration],
    ) -> None:
        """Take a process that has not been started."""
        self.details = ""
        """Once it has ended, its stacks and last output, as a passage for the log."""
        self._loop = asyncio.get_running_loop()
        self._settings = settings
        self._integrations = integrations
        self._process = process
        self._bridge: SandboxBridge | None = None
        self._watchdog: Watchdog | None = None
        self._idle_watch: IdleWatch | None = None
        self._too_slow = ending("slow_start", seconds=settings.ready_seconds)
        self._began_at = self._loop.time()
        self._ready_at: float | None = None

    async def async_run(
        self,
        new_bridge: Callable[[Channel], SandboxBridge],
        on_ready: Callable[[SandboxBridge], Awaitable[None]],
        on_idle: Callable[[], None] | None,
        on_lost: Callable[[], None],
    ) -> Crash:
        """Run the process to its end. `on_lost` comes before the clearing away."""
        process, settings = self._process, self._settings
        problem: Exception
        pace = process.pace(of_workers=True)
        try:
            async with deadline(settings.ready_seconds, pace.async_stalled):
                channel = await process.async_start()
                self._bridge = bridge = new_bridge(channel)
                await bridge.async_start()
            self._watchdog = Watchdog(bridge, process, settings.hang_seconds)
            if on_idle:
                self._idle_watch = IdleWatch(
                    bridge,
                    self._integrations,
                    settings.idle_seconds,
                    on_idle,
                )
            await on_ready(bridge)
            self._ready_at = self._loop.time()
            problem = await channel.wait_closed()
        except TimeoutError:
            problem = TimeoutError(self._too_slow.in_english())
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
        process, now = self._process, self._loop.time()
        uptime = None if self._ready_at is None else now - self._ready_at
        hosted = frozenset(self._bridge.hosted if self._bridge else ())
        # A client that is away or refused is no fault of any integration's.
        if absence := process.absence:
            return Crash(absence, uptime=uptime, is_absence=True)
        if isinstance(process, ExternalProcess) and uptime is None:
            return Crash(process.explain(problem).in_english(), is_absence=True)
        if self._bridge and self._bridge.feature(ExternalBridge).has_left:
            return Crash("its client was stopped", uptime=uptime, is_absence=True)
        if hang := self._watchdog.hang if self._watchdog else None:
            cause, stacks, culprit = hang.cause, hang.stacks, hang.culprit
        else:
            cause, stacks = process.explain(problem), process.stacks
            # A limit or a kill from outside strikes whoever is at work.
            is_own = isinstance(process, SandboxProcess) and process.ended_itself
            culprit = culprit_in(stacks.ending, hosted) if is_own else None
        if cause == by_error(problem) and isinstance(problem, TimeoutError):
            cause = self._too_slow
        is_refusal = not isinstance(problem, ChannelClosedError)
        starting = now - self._began_at - (uptime or 0)
        self.details = stacks.passage + process.output
        return Crash(
            cause.in_english() + (f", in {culprit}" if culprit else ""),
            hosted,
            culprit,
            uptime,
            starting + (hang.seconds if hang else 0),
            stacks=stacks,
            may_quote=is_refusal and cause == by_error(problem),
            phrase=cause,
        )
