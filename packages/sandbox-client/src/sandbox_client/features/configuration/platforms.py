"""Sets up the platforms that have no entry: those in YAML, and discovered ones."""

import asyncio
from functools import partial
from typing import Any

from homeassistant import config as conf_util, loader, setup
from homeassistant.const import Platform
from homeassistant.core import HomeAssistant
from homeassistant.helpers import discovery
from homeassistant.helpers.entity_component import DATA_INSTANCES
from homeassistant.helpers.typing import ConfigType

from sandbox_protocol.messages.configuration.configuration_pb2 import AwaitPlatforms
from sandbox_protocol.messages.entities.entities_pb2 import OpenPlatform
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.components import YAML_PLATFORMS
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from ..base import Feature
from ..reporting.gaps import GapReporter


def platforms_in(config: ConfigType, integration: loader.Integration) -> list[str]:
    """Return the entity domains in an integration's YAML, if it has their files."""
    return integration.platforms_exists(
        each
        for each in ENTITY_DOMAINS
        if conf_util.extract_domain_configs(config, each)
    )


async def async_validate_platforms(
    hass: HomeAssistant, domain: str, config: ConfigType
) -> conf_util.IntegrationConfigInfo:
    """Validate an entity domain's platforms, less what main has reported of them."""
    integration = await loader.async_get_integration(hass, domain)
    info = await conf_util.async_process_component_config(hass, config, integration)
    info.exception_info_list = [
        each for each in info.exception_info_list if each.platform_path != domain
    ]
    return info


class PlatformRunner(Feature):
    """Does for one integration what an entity domain's set-up does for all."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Follow the platforms that integrations load themselves."""
        self._started: set[str] = set()
        self.channel.on_call(AwaitPlatforms, self._async_await)
        for domain in ENTITY_DOMAINS:
            discovery.async_listen_platform(
                self.hass, domain, partial(self._async_on_discovered, domain)
            )

    async def async_start_from(self, name: str, config: ConfigType) -> None:
        """Begin to set up the platforms in an integration's YAML, once."""
        if name in self._started:
            return
        self._started.add(name)
        integration = await loader.async_get_integration(self.hass, name)
        for domain in YAML_PLATFORMS.intersection(platforms_in(config, integration)):
            # Others in the group share the domain, so it starts without platforms.
            if await setup.async_setup_component(self.hass, domain, {}):
                self.hass.async_create_task(self._async_set_up(name, domain, config))

    async def _async_set_up(self, name: str, domain: str, config: ConfigType) -> None:
        hass = self.hass
        integration = await loader.async_get_integration(hass, domain)
        info = await async_validate_platforms(hass, domain, config)
        conf_util.async_handle_component_errors(hass, info, integration)
        for each in info.exception_info_list:
            if each.translation_key in setup.NOTIFY_FOR_TRANSLATION_KEYS:
                setup.async_notify_setup_error(
                    hass, each.platform_path, each.integration_link
                )
        valid = conf_util.async_drop_config_annotations(info, integration) or {}
        if domain == Platform.NOTIFY:
            notify: Any = await integration.async_get_component()
            # Each set-up listens for discoveries, so first the last must stop. The
            # name is no integration's, which leaves every notifier in place.
            await notify.async_reset_platform(hass, domain)
            # Until 2026.12, all of its set-up would lose the entities that it has.
            for setting_up in notify.async_setup_legacy(hass, valid):
                hass.async_create_task(setting_up)
            return
        if domain == Platform.TTS:
            tts: Any = await integration.async_get_component()
            await asyncio.gather(*await tts.async_setup_legacy(hass, valid))
            return
        component = hass.data[DATA_INSTANCES][domain]
        if component.config is not None:
            await asyncio.gather(
                *(
                    component.async_setup_platform(name, each)
                    for _, each in conf_util.config_per_platform(valid, domain)
                )
            )

    async def _async_on_discovered(self, domain: str, name: str, info: Any) -> None:
        """Have main load the domain, even if no entity follows, as for a notifier."""
        if name in self.context.hosted:
            if domain not in YAML_PLATFORMS:
                self.gaps.report("legacy platform", domain, name)
            await self.channel.call(OpenPlatform(integration=name, domain=domain))

    async def _async_await(self, _: AwaitPlatforms) -> None:
        await self.hass.async_block_till_done()
