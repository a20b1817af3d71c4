"""Loads, describes and sets up the integrations that main places here."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from homeassistant import loader
from homeassistant.config import extract_domain_configs
from homeassistant.exceptions import HomeAssistantError
from homeassistant.setup import async_process_deps_reqs, async_setup_component
from homeassistant.util.json import load_json_object

from sandbox_protocol.messages import integrations_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.tables.components import FACADES, OPTIONAL_FACADES, PRIVATE

from .._seams.components import add_custom_integration, open_setup
from ..custom_code import make_importable
from .base import Feature

_SET_UPS = ("async_setup", "async_setup_entry", "setup")


class IntegrationRunner(Feature):
    """Knows which integrations the child hosts."""

    def register(self) -> None:
        """Decide from now on which components run."""
        self.hosted: set[str] = set()
        self._unread: dict[str, Path] = {}
        self.channel.on_push(pb.Attach, self._on_attach)
        self.channel.on_call(pb.Describe, self._async_describe)
        self.channel.on_call(pb.SetUpIntegration, self._async_set_up)
        open_setup(self.hass, self._stands_in)

    def _stands_in(self, domain: str) -> bool:
        if domain in self.hosted or domain in PRIVATE:
            return False
        if domain in FACADES - OPTIONAL_FACADES:
            self.hass.config.components.add(domain)
        else:
            self.features.gaps.report("dependency", domain)
        return True

    def _on_attach(self, message: pb.Attach) -> None:
        self.hosted.add(message.domain)
        if message.path:
            folder = self.features.external.folder_of(message.domain, message.path)
            self._unread[message.domain] = folder

    async def async_load(self, domain: str) -> loader.Integration:
        """Return an integration, with its dependencies and requirements in place."""
        hass = self.hass
        if folder := self._unread.get(domain):
            integration = await hass.async_add_executor_job(self._read_custom, folder)
            if self._unread.pop(domain, None):
                add_custom_integration(hass, integration)
        integration = await loader.async_get_integration(hass, domain)
        await self.features.misses.async_look_at(integration)
        await async_process_deps_reqs(hass, {}, integration)
        await self.features.misses.async_shut_doors()
        return integration

    def _read_custom(self, folder: Path) -> loader.Integration:
        """Read a custom integration from main's folder."""
        manifest: Any = load_json_object(folder / "manifest.json")
        built_in = Path(loader.__file__).with_name("components")
        for key in ("dependencies", "after_dependencies"):
            manifest[key] = [
                domain
                for domain in manifest.get(key) or ()
                if domain in self.hosted
                or (built_in / domain / "manifest.json").exists()
            ]
        files = {path.name for path in folder.iterdir()}
        name = f"{loader.PACKAGE_CUSTOM_COMPONENTS}.{folder.name}"
        if self.features.owns_process:
            make_importable(folder)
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
        domain, configuration = request.domain, self.features.configuration
        component = await (await self.async_load(domain)).async_get_component()
        if not any(hasattr(component, name) for name in _SET_UPS):
            config = await configuration.async_config_for(domain, {})
            if config and not extract_domain_configs(config, domain):
                # It is only platforms.
                return self.answer(True)
        return self.answer(await async_setup_component(self.hass, domain, {}))
