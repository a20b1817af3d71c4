"""Runs one process of a group after another, and keeps the group's state."""

from abc import ABC, abstractmethod
import asyncio
import contextvars

from homeassistant.core import HassJob, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.event import async_call_later

from ..features.hosted import HostedIntegration
from ..model.errors import SandboxUnavailableError
from ..model.group_state import DOWN, SIGNAL_GROUP, STATES, UP, GroupState, Phase
from ..model.limits import READMIT_SECONDS, SHORTAGE_SECONDS
from ..model.settings import GroupSettings, Settings
from ..placement.fallback.holding import held_back_of
from ..session.bridge import SandboxBridge
from .crashes.crash import Crash, CrashBudget
from .crashes.crash_log import CrashLog
from .crashes.quarantine import Quarantine, Suspicion
from .recovery import Recovery
from .remote.attendance import Attendance


class Runner(ABC):
    """Decides what follows the end of each process. A subclass runs them."""

    def __init__(self, hass: HomeAssistant, group: str, settings: Settings) -> None:
        """Prepare a stopped group."""
        self.hass = hass
        self.group = group
        self.settings = settings
        self.state = GroupState.STOPPED
        self.crashes = CrashLog(hass, group)
        self.restart_count = 0
        """Crashes, and the restarts that a user has caused."""
        self.integrations: dict[str, HostedIntegration] = {}
        """The integrations that have needed this group."""
        self.bridge: SandboxBridge | None = None
        self.quarantine = Quarantine(hass, group, self.integrations, self._readmit)
        self.recovery = Recovery(hass, self.integrations, self.quarantine)
        self.attendance = Attendance(
            hass, group, settings, self._on_machine_change, self._on_new_link
        )
        self._starting_since = 0.0
        self._empty_starts = CrashBudget()
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Condition()
        self._cause = self._refusal = ""
        self._is_paused = self._is_away = False

    @abstractmethod
    async def _async_run_once(self) -> Crash:
        """Run one process to its end."""

    @abstractmethod
    def _part(self, suspicion: Suspicion) -> None:
        """Have those separated that are suspected of the group's crashes."""

    @property
    def own(self) -> GroupSettings:
        """Return the group's settings."""
        return self.settings.of(self.group)

    @property
    def is_remote(self) -> bool:
        """Return whether the group runs on another machine, or waits for one."""
        return self.group in self.settings.remote

    @property
    def _has_client(self) -> bool:
        """Return whether the group has a process even if nothing needs one."""
        return self.own.external or self.is_remote

    @property
    def must_end(self) -> bool:
        """Return whether no process is to run for now."""
        return self._is_paused or self.hass.is_stopping

    @property
    def _is_up(self) -> bool:
        bridge = self.bridge
        return bool(bridge and not (bridge.channel.is_closed or bridge.is_stopping))

    @callback
    def async_start(self) -> None:
        """Start a process, unless there is one."""
        if self._task is None and not self.must_end:
            self._starting_since = self.hass.loop.time()
            self._enter(GroupState.STARTING)
            # Not one of Home Assistant's tasks, which it waits for or cancels. And
            # in a context of its own, as it outlives the request that caused it.
            self._task = asyncio.create_task(
                self._async_run(), context=contextvars.Context()
            )

    async def _async_settle(self) -> None:
        async with self._settled:
            await self._settled.wait_for(self._is_settled)

    def _is_settled(self) -> bool:
        return self._is_up or self.state in DOWN

    def _announce(self) -> None:
        async_dispatcher_send(self.hass, SIGNAL_GROUP, self.group)

    def _enter(self, state: GroupState) -> None:
        self.state = state
        for domain, integration in self.integrations.items():
            if STATES[state].absent is Phase.DOWN or self.quarantine.why(domain):
                integration.presence.async_give_up()
            integration.presence.async_hold(is_held=state is GroupState.RECONNECTING)
        self._announce()

    async def _async_enter(self, state: GroupState) -> None:
        self._enter(state)
        async with self._settled:
            self._settled.notify_all()

    async def _async_run(self) -> None:
        while True:
            began = self.hass.loop.time()
            crash = await self._async_run_once()
            self._cause = crash.cause
            if self.must_end:
                await self._async_enter(GroupState.STOPPED)
                return
            self._interrupt()
            if crash.is_shortage:
                await self._async_wait_out(crash.cause, self.hass.loop.time() - began)
                continue
            if crash.is_absence and self.is_remote:
                self._count_silence()
                continue
            self._refusal = crash.cause if crash.uptime is None else ""
            if not crash.is_absence and (suspicion := self._charge(crash)):
                self._task, self._is_paused = None, True
                self._part(suspicion)
                await self._async_enter(GroupState.STOPPED)
                return
            if self._has_failed(crash):
                self._task = None
                await self._async_enter(GroupState.FAILED)
                return
            await self._async_enter(GroupState.RESTARTING)
            if self.own.external:
                await asyncio.sleep(READMIT_SECONDS)

    async def _async_wait_out(self, shortage: str, last_try: float) -> None:
        """Leave a machine that lacks something alone for longer than a try takes."""
        self.recovery.async_explain(SandboxUnavailableError(self.group, shortage))
        await self._async_enter(GroupState.WAITING)
        await asyncio.sleep(SHORTAGE_SECONDS + last_try)
        self._starting_since = self.hass.loop.time()

    def _charge(self, crash: Crash) -> Suspicion | None:
        self.restart_count += 1
        suspicion = self.quarantine.async_charge(crash)
        if crash.uptime is None:
            for domain in self.integrations:
                held_back_of(self.hass).hold(domain, crash.cause)
        self.crashes.async_add(crash)
        if suspicion and self.is_remote:
            # Its parts would run on this machine, away from their devices.
            self.quarantine.async_hold(suspicion)
            return None
        return suspicion

    def _has_failed(self, crash: Crash) -> bool:
        """Return whether no process is to follow for now."""
        if self.integrations or not self._has_client:
            return not self.quarantine.admitted
        if self.own.external:
            return False
        # With no integration to keep out, the quarantine would never start it again.
        if wait := self._empty_starts.spend(self.hass.loop.time(), crash.uptime):
            again = callback(lambda _: self.async_start())
            async_call_later(self.hass, wait, HassJob(again, cancel_on_shutdown=True))
        return bool(wait)

    async def _async_on_ready(self, bridge: SandboxBridge) -> None:
        self.bridge = bridge
        self.crashes.shortages.async_clear()
        for domain in self.integrations:
            held_back_of(self.hass).async_drop(domain)
        if self.recovery.backlog.is_due:
            self._set_up_again()
        await self._async_enter(self._ready_state)

    @property
    def _ready_state(self) -> GroupState:
        return GroupState.RECONNECTING if self.attendance.is_cut else GroupState.RUNNING

    def _on_lost(self) -> None:
        if self.bridge and self.state is GroupState.RECONNECTING:
            # The calls that are held go on waiting, for the next process.
            self.bridge.async_leave()
        self.bridge = None
        if self.state in UP:
            self._starting_since = self.hass.loop.time()
            self._enter(GroupState.RESTARTING)

    @callback
    def _interrupt(self) -> None:
        self.recovery.async_interrupt(SandboxUnavailableError(self.group, self._cause))

    @callback
    def _set_up_again(self) -> None:
        """Set up in the running process what has failed to."""
        if self.bridge:
            self.hass.async_create_task(self.recovery.async_resume(self.bridge))

    @callback
    def _readmit(self) -> None:
        """Run what the quarantine has just let go."""
        if self._is_up:
            self._set_up_again()
        else:
            self.async_start()

    async def _async_on_away(self, cause: str) -> None:
        """Have all that needs the group go on without it, until its client comes."""
        self._cause, self._is_away = cause, True
        self._interrupt()
        await self._async_enter(GroupState.WAITING)

    def _on_arrival(self) -> None:
        was_away, self._is_away = self._is_away, False
        if was_away and self.state is GroupState.WAITING:
            self._starting_since = self.hass.loop.time()
            self._enter(GroupState.STARTING)

    def _count_silence(self) -> None:
        """Have the time for which a client was not heard count as absence."""
        for integration in self.integrations.values():
            integration.presence.async_count_from(self.attendance.silent_seconds)

    @callback
    def _on_machine_change(self) -> None:
        attendance, state = self.attendance, self._ready_state
        if attendance.is_waiting:
            self._cause = attendance.why_away
        elif self.state in UP and attendance.has_link and self.state is not state:
            self._enter(state)

    @callback
    def _on_new_link(self) -> None:
        """Try again at once, as whoever has restarted the client may have mended it."""
        if self.state is GroupState.FAILED and not self.must_end:
            self._empty_starts = CrashBudget()
            self.quarantine.async_clear()
            self.async_start()
