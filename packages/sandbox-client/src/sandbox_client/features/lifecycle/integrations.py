"""Loads, describes and sets up the integrations that main places here."""

from contextlib import suppress
from itertools import chain
import logging
from pathlib import Path
from typing import Any

from homeassistant import loader
from homeassistant.config import extract_domain_configs
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import translation
from homeassistant.helpers.entity_component import EntityComponent
from homeassistant.helpers.typing import ConfigType
from homeassistant.setup import async_process_deps_reqs, async_setup_component
from homeassistant.util.json import load_json_object

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.lifecycle import integrations_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.components import (
    FACADES,
    ONLY_ENTITIES,
    OPTIONAL_FACADES,
    PRIVATE,
    REFERRERS,
)

from ...ha.components.loaded import async_wait_for, is_on_main
from ...ha.loader import add_custom_integration, open_setup
from ..base import Feature
from ..configuration.configuration import SectionKeeper
from ..reporting.gaps import GapReporter
from .capabilities import OutageReporter
from .capability_use import absent_in
from .custom_code import make_importable, own_folder_of
from .external import ExternalRunner

_SET_UPS = ("async_setup", "async_setup_entry", "setup")


class IntegrationRunner(Feature):
    """Takes in the integrations that the child is to host."""

    configuration = needs(SectionKeeper)
    external = needs(ExternalRunner)
    gaps = needs(GapReporter)
    outages = needs(OutageReporter)

    def register(self) -> None:
        """Decide from now on which components run."""
        self._unread: dict[str, Path] = {}
        self._looked_at: set[str] = set()
        self._named: dict[str, tuple[list[str], list[str]]] = {}
        """Each custom one's dependencies and after-dependencies, as it wrote them."""
        self.channel.on_push(pb.Attach, self._on_attach)
        self.channel.on_call(pb.Describe, self._async_describe)
        self.channel.on_call(pb.SetUpIntegration, self._async_set_up)
        open_setup(self.hass, self._async_configure)

    async def _async_configure(
        self, domain: str, given: ConfigType
    ) -> ConfigType | None:
        """Return what to set a component up with, or None if it does not run here."""
        if domain in self.context.hosted:
            return await self.configuration.async_config_for(domain)
        if domain in ONLY_ENTITIES:
            await loader.async_get_integration(self.hass, domain)
            await translation.async_load_integrations(self.hass, {domain})
            logger = logging.getLogger(f"homeassistant.components.{domain}")
            self.hass.data[domain] = EntityComponent(logger, domain, self.hass)
        elif domain in PRIVATE:
            return given
        if domain in FACADES - OPTIONAL_FACADES:
            self.hass.config.components.add(domain)
        elif not is_on_main(self.hass, domain):
            self.gaps.report("dependency", domain)
        return None

    def _on_attach(self, message: pb.Attach) -> None:
        self.context.hosted.add(message.domain)
        if message.path:
            folder = self.external.folder_of(message.domain, message.path)
            self._unread[message.domain] = folder
        if self.context.owns_process and not self.context.start.is_external:
            for each in message.beside:
                make_importable(Path(each), Path(self.hass.config.config_dir))

    async def async_load(self, domain: str) -> loader.Integration:
        """Return an integration, with its dependencies and requirements in place."""
        hass = self.hass
        if folder := self._unread.get(domain):
            integration = await hass.async_add_executor_job(self._read_custom, folder)
            if self._unread.pop(domain, None):
                add_custom_integration(hass, integration)
        integration = await loader.async_get_integration(hass, domain)
        await self.outages.async_look_at(integration)
        await async_process_deps_reqs(hass, {}, integration)
        for prepare in self.context.before_imports:
            await prepare(integration)
        await self.outages.async_disable_functions()
        if domain not in self._looked_at:
            self._looked_at.add(domain)
            await self._async_report_absent(integration)
        return integration

    async def _async_report_absent(self, integration: loader.Integration) -> None:
        """Name what the code is sure to miss, before it comes to use it."""
        domain = integration.domain
        named = self._named[domain][0] if domain in self._named else ()
        needed = {*named, *(await integration.resolve_dependencies() or ())}
        elsewhere = needed - self.context.hosted - PRIVATE - FACADES - {*REFERRERS}
        for gap in await self.hass.async_add_executor_job(
            absent_in, integration.file_path, elsewhere
        ):
            # Main knows where Cast runs, and says so if that is not beside Plex.
            if not (integration.is_built_in and gap == ("platform", "cast")):
                self.gaps.report(*gap, domain)

    def _read_custom(self, folder: Path) -> loader.Integration:
        """Read a custom integration from the folder that main has named."""
        manifest: Any = load_json_object(folder / "manifest.json")
        built_in = Path(loader.__file__).with_name("components")
        self._named[folder.name] = (
            manifest.get("dependencies") or [],
            manifest.get("after_dependencies") or [],
        )
        for key in ("dependencies", "after_dependencies"):
            manifest[key] = [
                domain
                for domain in manifest.get(key) or ()
                if domain in self.context.hosted
                or (built_in / domain / "manifest.json").exists()
            ]
        files = {path.name for path in folder.iterdir()}
        name = f"{loader.PACKAGE_CUSTOM_COMPONENTS}.{folder.name}"
        if self.context.owns_process:
            make_importable(folder, Path(self.hass.config.config_dir))
            folder = own_folder_of(folder)
        return loader.Integration(self.hass, name, folder, manifest, files)

    async def async_platform(self, domain: str, name: str) -> Any:
        """Return one of a hosted integration's platform files."""
        return await (await self.async_load(domain)).async_get_platform(name)

    async def async_require_set_up(self, domain: str) -> None:
        """Wait for a hosted integration's `async_setup`, and raise if it fails."""
        await self.async_load(domain)
        if not await async_setup_component(self.hass, domain, {}):
            raise HomeAssistantError(f"Integration {domain} failed to set up")

    async def _async_describe(self, request: pb.Describe) -> pb.Description:
        integration = await self.async_load(request.domain)
        component = await integration.async_get_component()
        entries = self.hass.config_entries.async_entries(request.domain)
        if integration.platforms_exists(("config_flow",)):
            await integration.async_get_platform("config_flow")
        platforms = {}
        for name in integration.platforms_exists(request.platforms):
            with suppress(ImportError):
                members = dir(await integration.async_get_platform(name))
                platforms[name] = pb.Members(names=[n for n in members if n[0] != "_"])
        return pb.Description(
            platforms=platforms,
            supports_unload=hasattr(component, "async_unload_entry"),
            supports_remove_device=hasattr(
                component, "async_remove_config_entry_device"
            ),
            entries={
                entry.entry_id: pb.EntryDescription(
                    supports_options=entry.supports_options,
                    supports_reconfigure=entry.supports_reconfigure,
                    subentry_types=[
                        pb.SubentryType(name=name, **flags)
                        for name, flags in entry.supported_subentry_types.items()
                    ],
                )
                for entry in entries
            },
        )

    async def _async_set_up(self, request: pb.SetUpIntegration) -> Value:
        domain, configuration = request.domain, self.configuration
        component = await (await self.async_load(domain)).async_get_component()
        if domain not in self.hass.config.components:
            await async_wait_for(self.hass, chain(*self._named.get(domain, ())))
        if not any(hasattr(component, name) for name in _SET_UPS):
            config = await configuration.async_config_for(domain)
            if config and not extract_domain_configs(config, domain):
                # It is only platforms.
                return self.answer(True)
        return self.answer(await async_setup_component(self.hass, domain, {}))
