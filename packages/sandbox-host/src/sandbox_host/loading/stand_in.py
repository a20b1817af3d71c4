"""What Home Assistant's loader gets in place of a sandboxed integration.

A stand-in has the real manifest and data files, and made-up modules that pass each
call to the integration's sandbox. Entry states, retries and locks are all Home
Assistant's own.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass, field
import logging
from pathlib import Path
from types import ModuleType
from typing import Any

from homeassistant.config_entries import ConfigEntry, ConfigFlow
from homeassistant.const import BASE_PLATFORMS
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import UnknownHandler
from homeassistant.exceptions import ConfigEntryNotReady, HomeAssistantError
from homeassistant.helpers.device_registry import DeviceEntry
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import Integration
from homeassistant.requirements import RequirementsNotFound
from homeassistant.setup import async_notify_setup_error, async_setup_component
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.messages.lifecycle.entries_pb2 import RunEntry
from sandbox_protocol.tables.components import FACADES, OPTIONAL_FACADES, REFERRERS

from ..features.configuration.configuration import SectionReader
from ..features.configuration.modules import config_members, platform_members
from ..features.flows.flow_handlers import config_flow_for
from ..features.hosted import DATA_HOSTED, HostedIntegration
from ..features.lifecycle.entries import EntryMirror
from ..features.lifecycle.integrations import IntegrationBridge
from ..features.lifecycle.platform_modules import platform_modules
from ..features.reporting.gap_issue import GapIssue
from ..features.reporting.log_authors import libraries_of
from ..features.reporting.refusal_issue import async_forget_refusals
from ..features.storage.mirrors import connected_groups
from ..ha import loader as loader_seam
from ..model.const import DOMAIN
from ..model.errors import PlacementError, SandboxUnavailableError
from ..model.yaml_sections import Section, section_of
from ..placement.equipment import MachineNeeds
from ..placement.fallback.holding import held_back_of
from ..placement.placer import Placer
from ..placement.reserved import is_reserved_domain
from ..session.bridge import SandboxBridge
from ..supervision.manager import SandboxManager
from ..supervision.supervisor import Supervisor
from .data_files.manifest import MQTT_TOPICS

_LOGGER = logging.getLogger(__name__)

# If the home has these, an integration that asks to is set up after them.
_AWAITED = FACADES.union(REFERRERS)

_DISCOVERY = ("bluetooth", "dhcp", "homekit", "mqtt", "ssdp", "usb", "zeroconf")

# Faults that may pass, and that are no fault of the entry's.
_PASSING = (RequirementsNotFound, SandboxUnavailableError)


@dataclass
class StandIns:
    """The stand-ins of one Home Assistant."""

    placer: Placer
    config: ConfigType = field(default_factory=dict)
    """The YAML as it was at the start, with its packages not merged."""
    by_domain: dict[str, StandIn] = field(default_factory=dict)
    new_supervisor: Callable[..., Supervisor] = Supervisor
    """Makes a group's supervisor."""
    async_catch_up: Callable[[StandIn], Awaitable[None]] | None = None
    """Gives an integration that has not run yet the code that is installed now."""
    manager: SandboxManager = field(init=False)
    """There once `sandbox` is set up, which every stand-in depends on."""

    def neighbours(self, domain: str) -> set[str]:
        """Return an integration and all that have needed its group, if it has one."""
        return self.by_domain[domain].neighbours if domain in self.by_domain else set()


DATA_STAND_INS: HassKey[StandIns] = HassKey("sandbox.stand_ins")

SIGNAL_SET_UP: SignalType[str, Exception | None] = SignalType("sandbox_set_up")
"""A process has tried to load a domain and run its `async_setup`, with this error."""


class StandIn(HostedIntegration):
    """One sandboxed integration, as main knows it."""

    def __init__(
        self,
        hass: HomeAssistant,
        integration: Integration,
        installed: Path,
        folder: Path,
        gaps: Iterable[tuple[str, str]] = (),
    ) -> None:
        """Place what is `installed`, and run the code in `folder`. This blocks."""
        super().__init__(hass, integration, folder)
        self.installed = installed
        self.load: loader_seam.Load | None = None
        """The loader's way to read a custom integration again."""
        self.platforms: frozenset[str] = frozenset()
        """The platform files that main has a module for."""
        self.obstacle: str | None = None
        """Why it must not run, while its data is not whole."""
        self._not_ready: dict[str, ConfigEntryNotReady] = {}
        self._all = hass.data[DATA_STAND_INS]
        self.section = self._section_of(self._all.config)
        placer = self._all.placer
        self._placement = placer.place_folder(installed)
        self.group = self._placement.group
        self.has_namespace = not is_reserved_domain(placer, self.domain)
        self.take_code(integration, folder, gaps)
        self.component = _module(
            integration.pkg_path,
            async_setup=self._async_setup,
            async_setup_entry=self._async_setup_entry,
            async_remove_entry=self._async_remove_entry,
        )
        hass.data.setdefault(DATA_HOSTED, {})[self.domain] = self

    def take_code(
        self, integration: Integration, folder: Path, gaps: Iterable[tuple[str, str]]
    ) -> None:
        """Have each later process run the code in `folder`. This blocks."""
        placer = self._all.placer
        self._needs = placer.needs(folder)
        self.folder = folder
        self.custom_folder = None if integration.is_built_in else folder
        self.libraries = libraries_of(integration)
        self._documentation = integration.documentation
        # Else a manifest alone could have its code run beside another's passwords.
        self._awaits_user = bool(
            self.custom_folder
            and self._needs.together
            and self.domain not in placer.placed
        )
        manifest: Any = integration.manifest
        topics = manifest.get(MQTT_TOPICS) or integration.mqtt or []
        self.mqtt_topics = [] if self._awaits_user else topics
        self.equipment = MachineNeeds.of_folders(placer, [self.folder])
        self.gaps = GapIssue(self.hass, integration, self.group, gaps)

    @property
    def has_copy(self) -> bool:
        """Return whether it runs from a copy of the installed folder."""
        return self.folder != self.installed

    @property
    def has_run(self) -> bool:
        """Return whether it has needed its group since Home Assistant started."""
        return self.domain in self.supervisor.integrations

    @property
    def together(self) -> tuple[str, ...]:
        """Return the integrations that it depends on, and must share a process with."""
        return self._needs.together

    def replace_code_of(self, integration: Integration, files: Collection[str]) -> None:
        """Make the loader's object load this stand-in for these top-level files."""
        manifest: Any = integration.manifest
        for key in _DISCOVERY if self._awaits_user else ():
            manifest.pop(key, None)
        present = {each.removesuffix(".py") for each in files}
        name = integration.pkg_path
        platforms = {"config_flow": _module(f"{name}.config_flow")} | {
            domain: _module(f"{name}.{domain}", **platform_members(self, domain))
            for domain in present & BASE_PLATFORMS
        }
        platforms |= platform_modules(name, present, self)
        platforms = {k: v for k, v in platforms.items() if k in present}
        platforms["config"] = _module(f"{name}.config", **config_members(self))
        self.platforms = frozenset(platforms)
        allowed = FACADES - OPTIONAL_FACADES if self.custom_folder else FACADES
        self.dependencies = integration.manifest.get("dependencies", [])
        facades = [each for each in self.dependencies if each in allowed]
        dependencies = [DOMAIN, *facades, *self._needs.together]
        named = (
            *self.dependencies,
            *integration.manifest.get("after_dependencies", ()),
        )
        after = [each for each in named if each in _AWAITED and each not in facades]
        loader_seam.replace_code(
            integration, self.component, platforms, dependencies, after
        )

    def offer(self, *, unload: bool, remove_device: bool) -> None:
        """Have the functions that the real integration has, and no others."""
        for name, function, present in (
            ("async_unload_entry", self._async_unload_entry, unload),
            (
                "async_remove_config_entry_device",
                self._async_remove_device,
                remove_device,
            ),
        ):
            if present:
                setattr(self.component, name, function)
            else:
                vars(self.component).pop(name, None)

    @property
    def supervisor(self) -> Supervisor:
        """Return the supervisor of the integration's group."""
        return self._all.manager.async_supervisor(self.group)

    @property
    def is_out_of_reach(self) -> bool:
        """Return whether it is on another machine, and no process there can answer."""
        is_connected = self.group in connected_groups(self.hass)
        return self.supervisor.is_remote and not is_connected

    @property
    def group_peer(self) -> SandboxBridge | None:
        """Return its group's process if one runs, whether or not that hosts it."""
        return self.supervisor.bridge

    @property
    def neighbours(self) -> set[str]:
        """Return its own domain, and those of all that have needed its group."""
        return {self.domain, *self.supervisor.integrations}

    def unavailable(self) -> SandboxUnavailableError:
        """Return the error for a call that no process will get."""
        return self.supervisor.unavailable(self.domain)

    async def async_peer(self) -> SandboxBridge:
        """Return the bridge to a process that hosts this and what it depends on."""
        if (pause := self.supervisor.pauses.lock).locked():
            # Afterwards it may be in another group.
            async with pause:
                pass
        if self.obstacle:
            raise PlacementError(self.obstacle)
        for domain in self._needs.together:
            other = self._all.by_domain[domain]
            if other.group != self.group:
                raise PlacementError(
                    f"{self.domain} in sandbox {self.group} depends on {domain} in"
                    f" sandbox {other.group}. Move both to one sandbox"
                )
            self.supervisor.require_admitted(domain)
            await other.async_try_setup()
        return await self.supervisor.async_bridge(self)

    async def async_loaded_peer(self) -> SandboxBridge:
        """Like `async_peer`, with the code loaded. Platform functions need that."""
        bridge = await self.async_peer()
        await bridge.feature(IntegrationBridge).async_load(self)
        return bridge

    async def _async_setup(self, hass: HomeAssistant, config: ConfigType) -> bool:
        """Set up the integration. One that fails here is never tried again."""
        if fault := held_back_of(hass).fault:
            held_back_of(hass).hold(self.domain, fault)
            return False
        self.section = self.section or self._section_of(config)
        # From here on the integration may store things, so its place must last.
        if self.domain not in (placer := self._all.placer).placed:
            await hass.async_add_executor_job(
                placer.keep, {self.domain: self._placement}
            )
        self.gaps.async_show()
        await self.async_try_setup()
        hass.async_create_task(self._async_await_platforms())
        return True

    def _section_of(self, config: ConfigType) -> Section:
        return section_of(config, [self.domain], self.hass.config.config_dir)

    async def async_resume(self) -> None:
        """Set up in a new process what ran without an entry in the last."""
        await self.async_try_setup()
        await self._async_await_platforms()

    async def _async_await_platforms(self) -> None:
        if self.section and (bridge := self.running_peer):
            await bridge.feature(SectionReader).async_await_platforms()

    async def async_try_setup(self) -> None:
        """Run the integration's `async_setup`. Its entries report what goes wrong."""
        error: Exception | None = None
        try:
            bridge = await self.async_peer()
            if not await bridge.feature(IntegrationBridge).async_set_up(self):
                error = HomeAssistantError(f"{self.domain} failed to set up")
        except Exception as err:  # noqa: BLE001
            error = err
            # No client can be there as Home Assistant starts. A late one gets an issue.
            is_early = self.supervisor.attendance.is_waiting
            _LOGGER.log(
                logging.INFO if is_early else logging.WARNING,
                "Cannot set up %s in sandbox %s: %s",
                *(self.domain, self.group, err),
            )
            if self.section and isinstance(err, (ImportError, RequirementsNotFound)):
                async_notify_setup_error(self.hass, self.domain, self._documentation)
        async_dispatcher_send(self.hass, SIGNAL_SET_UP, self.domain, error)

    async def async_migrate(self, entry: ConfigEntry) -> bool:
        """Get the child ready for an entry, and let it check the entry's version."""

        async def migrate(bridge: SandboxBridge) -> bool:
            if not await bridge.feature(IntegrationBridge).async_set_up(self):
                raise ConfigEntryNotReady(f"Integration {self.domain} failed to set up")
            return bool(
                await bridge.feature(EntryMirror).async_run(
                    entry, RunEntry.STEP_MIGRATE
                )
            )

        try:
            return await self._async_for_entry(migrate)
        except ConfigEntryNotReady as err:
            # Older releases retry for this only if it comes from the set-up itself.
            self._not_ready[entry.entry_id] = err
            return True

    async def _async_setup_entry(self, hass: HomeAssistant, entry: ConfigEntry) -> Any:
        self.gaps.async_show()
        if error := self._not_ready.pop(entry.entry_id, None):
            raise error
        return await self._async_for_entry(
            lambda bridge: bridge.feature(EntryMirror).async_run(
                entry, RunEntry.STEP_SET_UP
            )
        )

    async def _async_for_entry[T](
        self, step: Callable[[SandboxBridge], Awaitable[T]]
    ) -> T:
        try:
            return await step(await self.async_peer())
        except (*_PASSING, PlacementError) as err:
            raise ConfigEntryNotReady(str(err)) from err

    async def _async_unload_entry(self, hass: HomeAssistant, entry: ConfigEntry) -> Any:
        try:
            if bridge := self.supervisor.bridge:
                return await bridge.feature(EntryMirror).async_run(
                    entry, RunEntry.STEP_UNLOAD
                )
        except SandboxUnavailableError:
            _LOGGER.debug("The process that ran %s has ended by itself", entry.title)
        return None

    async def _async_remove_entry(
        self, hass: HomeAssistant, entry: ConfigEntry
    ) -> None:
        try:
            if not await async_setup_component(hass, DOMAIN, {}):
                return
            bridge = await self.async_loaded_peer()
            await bridge.feature(EntryMirror).async_run(entry, RunEntry.STEP_REMOVE)
        finally:
            if not hass.config_entries.async_has_entries(self.domain):
                self.gaps.async_hide()
                async_forget_refusals(hass, self.domain)

    async def _async_remove_device(
        self, hass: HomeAssistant, entry: ConfigEntry, device: DeviceEntry
    ) -> bool:
        bridge = await self.async_peer()
        return bool(
            await bridge.feature(EntryMirror).async_run(
                entry, RunEntry.STEP_REMOVE_DEVICE, device.id
            )
        )

    async def async_flow_handler(self) -> type[ConfigFlow]:
        """Return the class whose flows stand in for the integration's."""
        if self._all.async_catch_up:
            await self._all.async_catch_up(self)
        try:
            await (
                (await self.async_peer())
                .feature(IntegrationBridge)
                .async_describe(self)
            )
        except ImportError as err:
            _LOGGER.error(
                "Error occurred loading flow for integration %s: %s", self.domain, err
            )
            raise UnknownHandler from err
        except (*_PASSING, PlacementError) as err:
            return config_flow_for(self, err)
        return config_flow_for(self)


def _module(name: str, **members: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members)
    return module
