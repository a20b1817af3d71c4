"""Keeps one group's process running."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
import contextvars
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.typing import ConfigType

from sandbox_protocol import Channel
from sandbox_protocol.messages.keeper_pb2 import Started

from ..access.network.gate import NetworkGate
from ..features.group import Group
from ..features.hosted import HostedIntegration
from ..features.lifecycle.external import ExternalBridge
from ..features.storage.copies import CopyKeeper
from ..model.errors import SandboxUnavailableError
from ..model.folders import GroupFolders
from ..model.group_state import DOWN, SIGNAL_GROUP, STATES, GroupState, Phase
from ..model.limits import LOAD_SECONDS, READMIT_SECONDS, SHORTAGE_SECONDS
from ..model.settings import GroupSettings, Settings
from ..placement.fallback.holding import held_back_of
from ..placement.placer import Placer
from ..session.bridge import SandboxBridge
from .crashes.crash import Crash
from .crashes.crash_log import CrashLog
from .crashes.quarantine import Quarantine, Suspicion
from .endings import ending
from .pauses import Pauses
from .process_run import ProcessRun
from .processes.external_listener import ExternalListener
from .processes.external_process import Process
from .processes.installing import Installer
from .processes.launcher import Launcher
from .processes.levels import ConfinementLevels
from .recovery import Recovery


class Supervisor:
    """Starts a group's process on first need, and again after each crash."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        settings: Settings,
        levels: ConfinementLevels,
        placer: Placer,
        part: Callable[[Supervisor, Suspicion], None],
    ) -> None:
        """Prepare a stopped group. `part` separates those suspected of its crashes."""
        self.hass = hass
        self.group = group
        self.settings = settings
        self.folders = GroupFolders(placer.config_dir, group, self.own.python)
        self.copies = CopyKeeper(hass, group, placer.config_dir, lambda: self.members)
        self.state = GroupState.STOPPED
        self.crashes = CrashLog(hass, group)
        self.restart_count = 0
        """Crashes, and the restarts that a user has caused."""
        self.integrations: dict[str, HostedIntegration] = {}
        """The integrations that have needed this group."""
        self.bridge: SandboxBridge | None = None
        self.quarantine = Quarantine(hass, group, self.integrations, self._readmit)
        self.recovery = Recovery(hass, self.integrations, self.quarantine)
        self.pauses = Pauses(hass, self)
        self.network = NetworkGate(hass, self)
        self._starting_since = 0.0
        self._levels = levels
        self._placer = placer
        self._part = part
        self._launcher = Launcher(hass, group, settings, placer, self.network)
        self._process: Process | None = None
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Condition()
        self._cause = self._refusal = ""
        self._is_paused = False

    @property
    def own(self) -> GroupSettings:
        """Return the group's settings."""
        return self.settings.of(self.group)

    @property
    def started(self) -> Started | None:
        """Return the id and the confinement of the process that runs the group."""
        return self._process.started if self._process else None

    @property
    def members(self) -> set[str]:
        """Return the integrations that are placed in the group, or have needed it."""
        return {*self._placer.groups().get(self.group, ()), *self.integrations}

    @property
    def yaml(self) -> dict[str, ConfigType]:
        """Return the integrations that have needed the group, each with its YAML."""
        return {name: each.section.config for name, each in self.integrations.items()}

    def workers(self) -> list[int]:
        """Return the processes that run the group's integrations. This blocks."""
        process = self._process
        return process.workers() if process else []

    def describe(self) -> dict[str, Any]:
        """Return the group's part of `sandbox/info`."""
        started = self.started
        return {
            "state": self.state,
            "pid": (started.pid or None) if started else None,
            "confinement": started.mechanism if started else None,
            "integrations": sorted(self.members),
            "crashes": self.crashes.count,
            "hosts": self.network.contacts.describe(),
        }

    def new_bridge(self, channel: Channel) -> SandboxBridge:
        """Return the bridge to a process that has just connected."""
        installer = Installer(
            self.hass,
            self.group,
            self.settings,
            self.folders,
            self._placer,
            self.integrations,
        )
        group = Group(
            name=self.group,
            all_settings=self.settings,
            placer=self._placer,
            folders=self.folders,
            copies=self.copies,
            network=self.network,
            backlog=self.recovery.backlog,
            set_up_again=self._set_up_again,
            restart=self._restart_soon,
            async_install=installer.async_install,
        )
        return SandboxBridge(self.hass, group, channel)

    async def async_bridge(self, integration: HostedIntegration) -> SandboxBridge:
        """Return the bridge to a running process that hosts an integration."""
        self.integrations[integration.domain] = integration
        self.require_admitted(integration.domain)
        await self.network.async_admit(integration.domain)
        if self.pauses.rest:
            await asyncio.wait((self.pauses.rest,))
        self.async_start()
        await self._async_await_start(integration.domain)
        is_equipped = self.own.external or self._launcher.equipment.covers(
            integration.equipment
        )
        if self._is_up and not is_equipped:
            self.pauses.async_restart_soon(
                f"{integration.domain} needs more than it was started with"
            )
        if self.pauses.pending_restart:
            await asyncio.wait((self.pauses.pending_restart,))
            await self._async_await_start(integration.domain)
        self.require_admitted(integration.domain)
        if (bridge := self.bridge) is None:
            raise SandboxUnavailableError(self.group, self._cause or "it has stopped")
        await bridge.feature(ExternalBridge).async_provide(integration)
        is_new = integration.domain not in bridge.hosted
        bridge.attach(integration)
        if is_new:
            self._announce()
        return bridge

    async def async_can_start(self) -> bool:
        """Return whether a process starts. One that nothing needs stops when idle."""
        self.async_start()
        await self._async_settle()
        return self._is_up

    async def _async_await_start(self, domain: str) -> None:
        """Wait for a process that is on its way, at no cost to the set-up's time."""
        if self._is_settled():
            return
        since = self.hass.loop.time() if self.bridge else self._starting_since
        try:
            async with (
                self.hass.timeout.async_freeze(domain),
                asyncio.timeout_at(since + LOAD_SECONDS),
            ):
                await self._async_settle()
        except TimeoutError:
            self.recovery.backlog.is_due = True
            raise SandboxUnavailableError(self.group, "it is still starting") from None

    def unavailable(self, domain: str) -> SandboxUnavailableError:
        """Return why an integration cannot be called."""
        cause = self.quarantine.why(domain) or (
            f"{domain} is not ready" if self._is_up else self._cause or "it has stopped"
        )
        return SandboxUnavailableError(self.group, cause)

    def require_admitted(self, domain: str) -> None:
        """Raise if an integration is kept out for crashing."""
        if (why := self.quarantine.why(domain)) is not None:
            raise SandboxUnavailableError(self.group, why)

    @callback
    def _set_up_again(self) -> None:
        """Set up in the running process what has failed to."""
        if self.bridge:
            self.hass.async_create_task(self.recovery.async_resume(self.bridge))

    @callback
    def _restart_soon(self) -> None:
        self.hass.async_create_task(self.async_restart("it is being restarted"))

    @callback
    def _readmit(self) -> None:
        """Run what the quarantine has just let go."""
        if self._is_up:
            self._set_up_again()
        else:
            self.async_start()

    async def async_restart(
        self, why: str, meanwhile: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """Replace the process, if there is one, and try all that is kept out.

        `meanwhile` runs while there is none.
        """

        async def restart() -> None:
            async with self.async_paused(why):
                self.restart_count += 1
                if meanwhile:
                    await meanwhile()

        is_needed = meanwhile or self.state is not GroupState.STOPPED
        if is_needed and not self.hass.is_stopping:
            # If a caller went away halfway, the orderly exit would count as a crash.
            await asyncio.shield(self.hass.async_create_task(restart()))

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

    @property
    def must_end(self) -> bool:
        """Return whether no process is to run for now."""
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
        bridge.async_leave()
        await self._process.async_ask_to_stop()
        bridge.channel.close()
        return True

    async def async_stop(self) -> None:
        """Stop the process in an orderly way, for good."""
        self.quarantine.async_clear()
        for integration in self.integrations.values():
            integration.presence.async_stop()
        if self._task is None:
            return
        await self._async_end_task()
        self._cause = "Home Assistant is stopping"
        await self._async_enter(GroupState.STOPPED)

    async def _async_end_task(self) -> None:
        """Let a process that runs stop and be cleared away. Cut a start short."""
        self._is_paused = True
        if task := self._task:
            if not await self._async_ask_to_stop():
                task.cancel()
            await asyncio.wait((task,))
        self.crashes.shortages.async_clear()

    @asynccontextmanager
    async def async_paused(
        self, why: str, *, resume: bool = True, forgive: bool = True
    ) -> AsyncIterator[None]:
        """Stop the process in an orderly way, and afterwards run its entries again.

        With `forgive`, those that are kept out for crashing run again too.
        """
        await self.pauses.lock.acquire()
        try:
            await self._async_settle()
            await self._async_end_task()
            self._task, self._cause = None, why
            self._interrupt()
            await self._async_enter(GroupState.STOPPED)
            yield
        finally:
            self._is_paused = False
            self.pauses.lock.release()
            # The stores have changed behind the back of their quota.
            self.folders = GroupFolders(
                self.folders.config, self.group, self.own.python
            )
            if forgive:
                self.quarantine.async_clear()
            if self.integrations and not self.quarantine.admitted:
                self._enter(GroupState.FAILED)
            elif resume and (self.integrations or self.own.external):
                self.async_start()
            self._announce()

    def _announce(self) -> None:
        async_dispatcher_send(self.hass, SIGNAL_GROUP, self.group)

    def _enter(self, state: GroupState) -> None:
        self.state = state
        for domain, integration in self.integrations.items():
            if STATES[state].absent is Phase.DOWN or self.quarantine.why(domain):
                integration.presence.async_give_up()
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
            self._refusal = crash.cause if crash.uptime is None else ""
            if not crash.is_absence and (suspicion := self._charge(crash)):
                self._task, self._is_paused = None, True
                self._part(self, suspicion)
                await self._async_enter(GroupState.STOPPED)
                return
            can_fail = self.integrations or not self.own.external
            if can_fail and not self.quarantine.admitted:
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
        return suspicion

    async def _async_run_once(self) -> Crash:
        """Run one process to its end."""
        self.crashes.shortages.note_start()
        try:
            process = await (
                self._async_admit() if self.own.external else self._async_new_process()
            )
        except OSError as err:
            cause = ending("no_folders", error=err)
            return self._judge(Crash(cause.in_english(), phrase=cause))
        self._process = process
        run = ProcessRun(process, self.own, self.integrations.values())
        try:
            crash = await run.async_run(
                self.new_bridge,
                self._async_on_ready,
                self.pauses.async_rest,
                self._on_lost,
            )
        finally:
            self._process = None
        return self._judge(crash, run.details)

    def _judge(self, crash: Crash, details: str = "") -> Crash:
        if self.must_end or crash.is_absence:
            return crash
        return self.crashes.async_judge(crash, details)

    async def _async_new_process(self) -> Process:
        in_use = [each.folder for each in self.integrations.values()]
        return await self._launcher.async_new_process(
            self.folders, in_use, lambda: self.members, self.pauses.async_restart_soon
        )

    async def _async_admit(self) -> Process:
        async def on_late(cause: str) -> None:
            self._cause = cause
            self._interrupt()
            await self._async_enter(GroupState.WAITING)

        listener = ExternalListener(
            self.hass, self.group, self.folders.private, self.settings
        )
        peer = await listener.async_admit(on_late, self._refusal)
        if self.state is GroupState.WAITING:
            self._enter(GroupState.STARTING)
        return peer

    async def _async_on_ready(self, bridge: SandboxBridge) -> None:
        if self.started:
            await self._levels.async_note(self.group, self.started)
        self.bridge = bridge
        self.crashes.shortages.async_clear()
        for domain in self.integrations:
            held_back_of(self.hass).async_drop(domain)
        if self.recovery.backlog.is_due:
            self._set_up_again()
        await self._async_enter(GroupState.RUNNING)

    def _on_lost(self) -> None:
        self.bridge = None
        if self.state is GroupState.RUNNING:
            self._starting_since = self.hass.loop.time()
            self._enter(GroupState.RESTARTING)

    @callback
    def _interrupt(self) -> None:
        self.recovery.async_interrupt(SandboxUnavailableError(self.group, self._cause))
