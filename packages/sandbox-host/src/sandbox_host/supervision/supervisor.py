"""Keeps one group's process running."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.typing import ConfigType

from sandbox_protocol import Channel
from sandbox_protocol.messages.keeper_pb2 import Started
from sandbox_protocol.processes.hold import Hold
from sandbox_protocol.text import one_line

from ..access.network.gate import NetworkGate
from ..features.group import Group
from ..features.hosted import HostedIntegration
from ..features.lifecycle.external import ExternalBridge
from ..features.storage.copies import CopyKeeper
from ..model.errors import SandboxUnavailableError
from ..model.folders import GroupFolders
from ..model.group_state import GroupState
from ..model.limits import LOAD_SECONDS
from ..model.settings import Settings
from ..placement.placer import Placer
from ..session.bridge import SandboxBridge
from .crashes.crash import Crash
from .crashes.quarantine import Suspicion
from .endings import ending
from .pauses import Pauses
from .process_run import ProcessRun
from .processes.external_listener import ExternalListener
from .processes.external_process import Process
from .processes.installing import Installer
from .processes.launcher import Launcher
from .processes.levels import ConfinementLevels
from .processes.process import SandboxProcess
from .processes.sites import Site
from .remote.keeper import RemoteKeeper
from .runner import Runner


class Supervisor(Runner):
    """Starts a group's process on first need, and stops it for a pause or for good."""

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
        super().__init__(hass, group, settings)
        self.folders = GroupFolders(placer.config_dir, group, self.own.python)
        self.copies = CopyKeeper(hass, group, placer.config_dir, lambda: self.members)
        self.pauses = Pauses(hass, self)
        self.network = NetworkGate(hass, self)
        self._levels = levels
        self._placer = placer
        self._part_later = part
        self._launcher = Launcher(hass, group, settings, placer, self.network)
        self._site = Site(hass, self.folders, self.network)
        self._process: Process | None = None

    @property
    def keeper(self) -> Hold | None:
        """Return the hold on the process's keeper, on whichever machine that is."""
        process = self._process
        return process.keeper if isinstance(process, SandboxProcess) else None

    @property
    def remote_keeper(self) -> RemoteKeeper | None:
        """Return the hold on the process's keeper, if that is on another machine."""
        return keeper if isinstance(keeper := self.keeper, RemoteKeeper) else None

    @property
    def paths_left_behind(self) -> list[str]:
        """Return main's paths that the group is given, and lacks on its machine."""
        return self._launcher.left_behind if self.is_remote else []

    @property
    def started(self) -> Started | None:
        """Return the confinement of the group's process, and its id if it is here."""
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
        """Return the processes here that run its integrations. This blocks."""
        process = self._process
        return process.workers() if process else []

    def describe(self) -> dict[str, Any]:
        """Return the group's part of `sandbox/info`."""
        started, remote = self.started, self.remote_keeper
        return {
            "state": self.state,
            "pid": (started.pid or None) if started else None,
            "confinement": started.mechanism if started else None,
            "integrations": sorted(self.members),
            "crashes": self.crashes.count,
            "is_recovering": self.recovery.backlog.is_due,
            "hosts": self.network.contacts.describe(),
            "machine": self.attendance.describe(remote.pid_there if remote else None),
        }

    def new_bridge(self, channel: Channel) -> SandboxBridge:
        """Return the bridge to a process that has just connected."""
        installer = Installer(
            self.hass,
            self.group,
            self.settings,
            self._site,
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
            elsewhere=self._site.elsewhere,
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
    def _restart_soon(self) -> None:
        self.hass.async_create_task(self.async_restart("it is being restarted"))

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
            elif resume and (self.integrations or self._has_client):
                self.async_start()
            self._announce()

    def _part(self, suspicion: Suspicion) -> None:
        self._part_later(self, suspicion)

    async def _async_run_once(self) -> Crash:
        self._site = site = await self._async_site()
        self.crashes.shortages.note_start()
        try:
            return await self._async_run_at(site)
        finally:
            self.network.async_leave()

    async def _async_site(self) -> Site:
        """Return the machine for the next process, once it is there."""
        if not self.is_remote:
            return Site(self.hass, self.folders, self.network)
        site = await self.attendance.async_site(
            self.folders, self.network, self._async_on_away
        )
        site.on_leaving = self._on_leaving
        self._on_arrival()
        return site

    async def _async_run_at(self, site: Site) -> Crash:
        try:
            process = await (
                self._async_admit() if self.own.external else self._async_new_process()
            )
        except Exception as err:  # noqa: BLE001
            # A client can answer with any error.
            if site.absence:
                return Crash(site.absence, is_absence=True)
            cause = ending("no_folders", error=one_line(str(err), 1000))
            return self._judge(Crash(cause.in_english(), phrase=cause))
        run = ProcessRun(process, self.own, self.integrations.values())
        on_idle = None if self._has_client else self.pauses.async_rest
        async with site.async_running():
            self._process = process
            try:
                crash = await run.async_run(
                    self.new_bridge, self._async_on_ready, on_idle, self._on_lost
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
            self._site, in_use, lambda: self.members, self.pauses.async_restart_soon
        )

    async def _async_admit(self) -> Process:
        listener = ExternalListener(
            self.hass, self.group, self.folders.private, self.settings
        )
        peer = await listener.async_admit(self._async_on_away, self._refusal)
        self._on_arrival()
        return peer

    async def _async_on_ready(self, bridge: SandboxBridge) -> None:
        if started := self.started:
            await self._levels.async_note(self.group, started, is_remote=self.is_remote)
        await super()._async_on_ready(bridge)

    @callback
    def _on_leaving(self) -> None:
        """Stop in order, as the client has been told to stop."""
        if self._is_up:
            self.hass.async_create_task(self._async_ask_to_stop())
        elif self._process and not self.bridge:
            self._process.kill()
