"""Keeps one group's process running.

    stopped → starting → running → restarting → running …
                  ↘ failed ↙   (after the crash budget; back to starting, slowly)

Any exit that main did not ask for is a crash, and so is a start that fails.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
import contextvars
from enum import StrEnum
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from homeassistant.core import HomeAssistant, Service, callback
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.messages.keeper_pb2 import Policy, Started

from . import limits
from .bridge import SandboxBridge
from .const import DOMAIN
from .equipment import Equipment
from .errors import SandboxUnavailableError
from .folders import GroupFolders
from .levels import Levels
from .markdown import code
from .placement import Placer
from .policy import child_policy
from .process import SandboxProcess
from .recovery import Recovery
from .settings import Settings

if TYPE_CHECKING:
    from .stand_in import StandIn

_LOGGER = logging.getLogger(__name__)


class GroupState(StrEnum):
    """Where a group is in its life."""

    STOPPED = "stopped"
    STARTING = "starting"
    RUNNING = "running"
    RESTARTING = "restarting"
    FAILED = "failed"


class CrashBudget:
    """Decides how long to wait after each crash. There is no I/O here."""

    def __init__(self) -> None:
        """Start with a full budget."""
        self._crashes: deque[float] = deque(maxlen=limits.CRASH_BUDGET)
        self._failed_starts = 0
        self._back_off = 0

    def spend(self, now: float, uptime: float | None) -> int:
        """Count a crash, and return the seconds until the next start.

        `uptime` is None if the process never got ready.
        """
        self._crashes.append(now)
        self._failed_starts = self._failed_starts + 1 if uptime is None else 0
        if uptime is not None and uptime > limits.CRASH_WINDOW_SECONDS:
            self._back_off = 0
        if (
            self._back_off
            # Starts that time out are too slow to fall within one window.
            or self._failed_starts >= limits.CRASH_BUDGET
            or (
                len(self._crashes) == limits.CRASH_BUDGET
                and now - self._crashes[0] <= limits.CRASH_WINDOW_SECONDS
            )
        ):
            doubled = max(2 * self._back_off, limits.FIRST_BACK_OFF_SECONDS)
            self._back_off = min(doubled, limits.LAST_BACK_OFF_SECONDS)
        return self._back_off


class Supervisor:
    """Starts a group's process on first need, and again after each crash."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        settings: Settings,
        levels: Levels,
        placer: Placer,
    ) -> None:
        """Prepare a group that is stopped."""
        self.hass = hass
        self.group = group
        self.settings = settings
        self.folders = GroupFolders(hass.config.config_dir, group)
        self.state = GroupState.STOPPED
        self.crash_count = 0
        self.stand_ins: dict[str, StandIn] = {}
        """The integrations that have needed this group."""
        self.bridge: SandboxBridge | None = None
        self.lost_states: dict[str, str] = {}
        """States without a row that a crash left unavailable, and whose they are."""
        self.actions: dict[tuple[str, str], tuple[str, Service]] = {}
        """Its actions, and whose each is. Between processes, they raise."""
        self.recovery = Recovery(self)
        self._levels = levels
        self._placer = placer
        self._pause = asyncio.Lock()
        self._equipment = Equipment()
        self._refit: asyncio.Task[None] | None = None
        self._process: SandboxProcess | None = None
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Condition()
        self._cause = ""
        self._is_paused = False

    @property
    def started(self) -> Started | None:
        """Return the id and the confinement of the process that runs the group."""
        return self._process.started if self._process else None

    async def async_bridge(self, stand_in: StandIn) -> SandboxBridge:
        """Return the bridge to a running process that hosts an integration."""
        self.stand_ins[stand_in.domain] = stand_in
        self._start()
        await self._async_settle()
        if self._is_up and not self._equipment.covers(stand_in.equipment):
            self._async_refit(f"{stand_in.domain} needs more than it was started with")
        if self._refit:
            await asyncio.wait((self._refit,))
            await self._async_settle()
        if self.bridge is None:
            raise SandboxUnavailableError(self.group, self._cause or "it has stopped")
        self.bridge.attach(stand_in)
        return self.bridge

    @callback
    def _async_refit(self, why: str) -> None:
        """Restart, since a process that is confined cannot be given more."""

        async def restart() -> None:
            try:
                async with self.async_paused(why):
                    _LOGGER.info("Restarting sandbox %s: %s", self.group, why)
            finally:
                self._refit = None

        if self._refit is None and not self._must_end:
            self._refit = self.hass.async_create_task(restart(), eager_start=False)

    def _start(self) -> None:
        if self._task is None and not self._must_end:
            self.state = GroupState.STARTING
            # Not one of Home Assistant's tasks, which it waits for or cancels. And
            # in a context of its own, as it outlives the request that caused it.
            self._task = asyncio.create_task(
                self._async_run(), context=contextvars.Context()
            )

    async def _async_settle(self) -> None:
        async with self._settled:
            await self._settled.wait_for(
                lambda: (
                    self._is_up or self.state in (GroupState.FAILED, GroupState.STOPPED)
                )
            )

    @property
    def _must_end(self) -> bool:
        return self._is_paused or self.hass.is_stopping

    @property
    def _is_up(self) -> bool:
        bridge = self.bridge
        return bool(bridge and not (bridge.channel.is_closed or bridge.is_stopping))

    async def _async_ask_to_stop(self) -> bool:
        """Have a running process stop, and return whether there was one."""
        if not ((bridge := self.bridge) and self._process):
            return False
        bridge.is_stopping = True
        await self._process.async_ask_to_stop()
        bridge.channel.close()
        return True

    async def async_stop(self) -> None:
        """Stop the process in an orderly way, for good."""
        if self._task is None:
            return
        await self._async_ask_to_stop()
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task
        self._cause = "Home Assistant is stopping"
        await self._async_enter(GroupState.STOPPED)

    @asynccontextmanager
    async def async_paused(self, why: str) -> AsyncIterator[None]:
        """Stop the process in an orderly way, and afterwards run its entries again."""
        await self._pause.acquire()
        try:
            await self._async_settle()
            self._is_paused = True
            if task := self._task:
                if not await self._async_ask_to_stop():
                    task.cancel()
                await asyncio.wait((task,))
            self._task, self._cause = None, why
            self._interrupt()
            await self._async_enter(GroupState.STOPPED)
            yield
        finally:
            self._is_paused = False
            self._pause.release()
            # The stores have changed behind the back of their quota.
            self.folders = GroupFolders(self.hass.config.config_dir, self.group)
            ir.async_delete_issue(self.hass, DOMAIN, f"failed_{self.group}")
            if self.stand_ins:
                self._start()

    @callback
    def hand_over(self, stand_in: StandIn, other: Supervisor) -> None:
        """Give an integration to another group. Both must be paused."""
        stand_in.group = stand_in.gaps.group = other.group
        if self.stand_ins.pop(stand_in.domain, None):
            other.stand_ins[stand_in.domain] = stand_in
        for entity_id, domain in list(self.lost_states.items()):
            if domain == stand_in.domain:
                other.lost_states[entity_id] = self.lost_states.pop(entity_id)
        for key, (domain, _) in list(self.actions.items()):
            if domain == stand_in.domain:
                other.actions[key] = self.actions.pop(key)

    async def _async_enter(self, state: GroupState) -> None:
        self.state = state
        async with self._settled:
            self._settled.notify_all()

    async def _async_run(self) -> None:
        budget = CrashBudget()
        while True:
            uptime = await self._async_run_once()
            if self._must_end:
                await self._async_enter(GroupState.STOPPED)
                return
            self.crash_count += 1
            self._interrupt()
            if wait := budget.spend(self.hass.loop.time(), uptime):
                self._raise_issue(wait)
                await self._async_enter(GroupState.FAILED)
                await asyncio.sleep(wait)
            self.state = GroupState.RESTARTING

    async def _async_run_once(self) -> float | None:
        """Run one process to its end, and return for how long it was ready."""
        loop = self.hass.loop
        try:
            policy = await self.hass.async_add_executor_job(
                self._prepare, [each.folder for each in self.stand_ins.values()]
            )
        except OSError as err:
            self._cause = f"its folders cannot be made ({err})"
            _LOGGER.error("Sandbox %s cannot start: %s", self.group, self._cause)
            return None
        process = SandboxProcess(policy, self.settings.transport == "unix")
        process.on_new_path = lambda name: self._async_refit(f"{name} has appeared")
        self._process = process
        ready_seconds = self.settings.of(self.group).ready_seconds
        bridge: SandboxBridge | None = None
        ready_at: float | None = None
        problem: Exception
        try:
            async with asyncio.timeout(ready_seconds):
                bridge = SandboxBridge(self, await process.async_start())
                await bridge.async_start()
            if process.started:
                await self._levels.async_note(self.group, process.started)
            self.bridge, ready_at = bridge, loop.time()
            ir.async_delete_issue(self.hass, DOMAIN, f"failed_{self.group}")
            if self.recovery.is_due:
                self.hass.async_create_task(self.recovery.async_resume(bridge))
            await self._async_enter(GroupState.RUNNING)
            problem = await bridge.channel.wait_closed()
        except TimeoutError:
            problem = TimeoutError(f"it was not ready within {ready_seconds} s")
        except Exception as err:  # noqa: BLE001
            problem = err
        finally:
            self.bridge = None
            if self.state is GroupState.RUNNING:
                self.state = GroupState.RESTARTING
            if bridge:
                await bridge.async_close()
            await process.async_end()
            self._process = None
        self._cause = process.explain(problem)
        if not self._must_end:
            _LOGGER.error(
                "Sandbox %s crashed: %s%s", self.group, self._cause, process.output
            )
        return None if ready_at is None else loop.time() - ready_at

    def _prepare(self, in_use: list[Path]) -> Policy:
        """Make the folders, and return the next process's policy. This blocks."""
        self.folders.prepare()
        self._equipment = Equipment.of_group(self._placer, self.group, in_use)
        allowed = sorted(self.hass.config.allowlist_external_dirs)
        return child_policy(
            self.settings, self.group, self.folders, self._equipment, allowed
        )

    @callback
    def _interrupt(self) -> None:
        self.recovery.async_interrupt(SandboxUnavailableError(self.group, self._cause))

    @callback
    def _raise_issue(self, wait: int) -> None:
        _LOGGER.error(
            "Sandbox %s keeps crashing. Trying again in %d s", self.group, wait
        )
        ir.async_create_issue(
            self.hass,
            DOMAIN,
            f"failed_{self.group}",
            is_fixable=False,
            severity=ir.IssueSeverity.ERROR,
            translation_key="failed",
            translation_placeholders={
                "group": self.group,
                "cause": code(self._cause),
                "integrations": ", ".join(map(code, sorted(self.stand_ins))),
            },
        )
