"""What Home Assistant's loader gets in place of a sandboxed integration.

A stand-in has the real manifest and data files, and made-up modules that pass each
call to the integration's sandbox. Entry states, retries and locks are all Home
Assistant's own.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable
import logging
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from homeassistant.config_entries import ConfigEntry, ConfigFlow
from homeassistant.const import BASE_PLATFORMS
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import UnknownHandler
from homeassistant.exceptions import ConfigEntryNotReady
from homeassistant.helpers.device_registry import DeviceEntry
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import Integration
from homeassistant.requirements import RequirementsNotFound
from homeassistant.setup import async_notify_setup_error, async_setup_component

from sandbox_protocol.messages.entries_pb2 import RunEntry
from sandbox_protocol.tables.components import FACADES, OPTIONAL_FACADES, REFERRERS

from ._seams import loader as loader_seam
from .configuration.modules import config_members, platform_members
from .configuration.sections import Section, section_of
from .const import DOMAIN
from .data_files.manifest import MQTT_TOPICS
from .equipment import Equipment
from .errors import PlacementError, SandboxUnavailableError
from .fallback.holding import holding_of
from .flow_handlers import config_flow_for
from .gap_issue import GapIssue
from .placement.rules import is_runtime
from .platform_modules import platform_modules
from .presence import Presence
from .refusal_issue import async_forget_refusals
from .stand_ins import DATA_STAND_INS

if TYPE_CHECKING:
    from .bridge import SandboxBridge
    from .supervisor import Supervisor

_LOGGER = logging.getLogger(__name__)

# If the home has these, an integration that asks to is set up after them.
_AWAITED = FACADES.union(REFERRERS)

# Faults that may pass, and that are no fault of the entry's.
_PASSING = (RequirementsNotFound, SandboxUnavailableError)


class StandIn:
    """One sandboxed integration, as main knows it."""

    def __init__(
        self,
        hass: HomeAssistant,
        integration: Integration,
        folder: Path,
        gaps: Iterable[tuple[str, str]] = (),
    ) -> None:
        """Note what placement knows of the code in `folder`. This blocks."""
        self.hass = hass
        self.domain = integration.domain
        self.folder = folder
        self._documentation = integration.documentation
        self.custom_folder = None if integration.is_built_in else folder
        self.dependencies: list[str] = []
        """Those that its manifest names."""
        self.platform_members: dict[str, frozenset[str]] = {}
        """What each platform file holds, once a child has described it."""
        self.in_logbook = False
        self._not_ready: dict[str, ConfigEntryNotReady] = {}
        manifest: Any = integration.manifest
        self.mqtt_topics: list[str] = (
            manifest.get(MQTT_TOPICS) or integration.mqtt or []
        )
        """The topics by which it is discovered."""
        self._all = hass.data[DATA_STAND_INS]
        self.section = self._section_of(self._all.config)
        """Its own YAML: that of the start, or of its last reload."""
        placer = self._all.placer
        self._placement = placer.place_folder(folder)
        self.group = self._placement.group
        self._needs = placer.needs(folder)
        self.equipment = Equipment.of_folders(placer, [self.folder])
        self.has_namespace = not is_runtime(placer.built_in_manifest(self.domain))
        """Whether actions, events and states named after the domain are its own."""
        self.gaps = GapIssue(
            hass, integration, self.group, (*self._needs.absent, *gaps)
        )
        self.presence = Presence(self)
        self.component = _module(
            integration.pkg_path,
            async_setup=self._async_setup,
            async_setup_entry=self._async_setup_entry,
            async_remove_entry=self._async_remove_entry,
        )

    def dress(self, integration: Integration, files: Collection[str]) -> None:
        """Make the loader's object load this stand-in for these top-level files."""
        present = {each.removesuffix(".py") for each in files}
        name = integration.pkg_path
        platforms = {"config_flow": _module(f"{name}.config_flow")} | {
            domain: _module(f"{name}.{domain}", **platform_members(self, domain))
            for domain in present & BASE_PLATFORMS
        }
        platforms |= platform_modules(name, present, self)
        platforms = {k: v for k, v in platforms.items() if k in present}
        platforms["config"] = _module(f"{name}.config", **config_members(self))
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

    def is_domain(self, name: str) -> bool:
        """Return whether any installed integration has this name."""
        return name in self._all.placer.domains

    @property
    def supervisor(self) -> Supervisor:
        """Return the supervisor of the integration's group."""
        return self._all.manager.async_supervisor(self.group)

    @property
    def running_bridge(self) -> SandboxBridge | None:
        """Return the bridge to a process that has the code loaded, if one runs."""
        bridge = self.supervisor.bridge if self.platform_members else None
        return bridge if bridge and self.domain in bridge.hosted else None

    async def async_bridge(self) -> SandboxBridge:
        """Return the bridge to a process that hosts this and what it depends on."""
        if (pause := self.supervisor.pauses.lock).locked():
            # Afterwards it may be in another group.
            async with pause:
                pass
        for domain in self._needs.together:
            other = self._all.by_domain[domain]
            if other.group != self.group:
                raise PlacementError(
                    f"{self.domain} in sandbox {self.group} depends on {domain} in"
                    f" sandbox {other.group}. Assign both to one group"
                )
            self.supervisor.require_admitted(domain)
            await other.async_try_setup()
        return await self.supervisor.async_bridge(self)

    async def async_loaded_bridge(self) -> SandboxBridge:
        """Like `async_bridge`, with the code loaded. Platform functions need that."""
        bridge = await self.async_bridge()
        await bridge.integrations.async_load(self)
        return bridge

    async def async_serving_bridge(self) -> SandboxBridge:
        """Like `async_loaded_bridge`, once a new process has set the entries up."""
        await self.presence.async_wait()
        return await self.async_loaded_bridge()

    async def _async_setup(self, hass: HomeAssistant, config: ConfigType) -> bool:
        """Set up the integration. One that fails here is never tried again."""
        if fault := holding_of(hass).fault:
            holding_of(hass).hold(self.domain, fault)
            return False
        self.section = self.section or self._section_of(config)
        # From here on the integration may store things, so its place must last.
        await hass.async_add_executor_job(
            self._all.placer.keep, {self.domain: self._placement}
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
        if self.section and (bridge := self.running_bridge):
            await bridge.configuration.async_await_platforms()

    async def async_try_setup(self) -> None:
        """Run the integration's `async_setup`. Its entries report what goes wrong."""
        try:
            await (await self.async_bridge()).integrations.async_set_up(self)
        except Exception as err:  # noqa: BLE001
            _LOGGER.warning(
                "Cannot set up %s in sandbox %s: %s", self.domain, self.group, err
            )
            if self.section and isinstance(err, (ImportError, RequirementsNotFound)):
                async_notify_setup_error(self.hass, self.domain, self._documentation)

    async def async_migrate(self, entry: ConfigEntry) -> bool:
        """Get the child ready for an entry, and let it check the entry's version."""

        async def migrate(bridge: SandboxBridge) -> bool:
            if not await bridge.integrations.async_set_up(self):
                raise ConfigEntryNotReady(f"Integration {self.domain} failed to set up")
            return bool(await bridge.entries.async_run(entry, RunEntry.STEP_MIGRATE))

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
            lambda bridge: bridge.entries.async_run(entry, RunEntry.STEP_SET_UP)
        )

    async def _async_for_entry[T](
        self, step: Callable[[SandboxBridge], Awaitable[T]]
    ) -> T:
        try:
            return await step(await self.async_bridge())
        except (*_PASSING, PlacementError) as err:
            raise ConfigEntryNotReady(str(err)) from err

    async def _async_unload_entry(self, hass: HomeAssistant, entry: ConfigEntry) -> Any:
        try:
            if bridge := self.supervisor.bridge:
                return await bridge.entries.async_run(entry, RunEntry.STEP_UNLOAD)
        except SandboxUnavailableError:
            _LOGGER.debug("The process that ran %s has ended by itself", entry.title)
        return None

    async def _async_remove_entry(
        self, hass: HomeAssistant, entry: ConfigEntry
    ) -> None:
        try:
            if not await async_setup_component(hass, DOMAIN, {}):
                return
            bridge = await self.async_loaded_bridge()
            await bridge.entries.async_run(entry, RunEntry.STEP_REMOVE)
        finally:
            if not hass.config_entries.async_has_entries(self.domain):
                self.gaps.async_hide()
                async_forget_refusals(hass, self.domain)

    async def _async_remove_device(
        self, hass: HomeAssistant, entry: ConfigEntry, device: DeviceEntry
    ) -> bool:
        bridge = await self.async_bridge()
        return bool(
            await bridge.entries.async_run(
                entry, RunEntry.STEP_REMOVE_DEVICE, device.id
            )
        )

    async def async_flow_handler(self) -> type[ConfigFlow]:
        """Return the class whose flows stand in for the integration's."""
        try:
            await (await self.async_bridge()).integrations.async_describe(self)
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
