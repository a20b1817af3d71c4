"""The modules through which main's set-up from YAML reaches a stand-in.

They do next to nothing. Main has set the stand-in up before it calls a platform, and
the child then sets up the real ones from its own section.
"""

from functools import partial
import sys
from typing import Any

from homeassistant.config import extract_domain_configs
from homeassistant.const import Platform
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.typing import ConfigType, DiscoveryInfoType

from sandbox_protocol.tables.components import YAML_PLATFORMS

from ...ha.configuration import is_checking_offline
from ...model.const import PACKAGE
from .. import optional
from ..hosted import HostedIntegration

_PROVIDERS = f"{PACKAGE}.features.voice.providers"


def config_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return a `config.py` that accepts anything, in any package."""
    domain = hosted.domain

    async def async_validate_config(_: HomeAssistant, config: ConfigType) -> ConfigType:
        if is_checking_offline():
            _warn_unchecked(hosted)
        # Checking the configuration looks the result up by the key without a label.
        is_named = extract_domain_configs(config, domain)
        return {domain: {}} | config if is_named else config

    return {
        "PACKAGE_MERGE_HINT": "list",
        "async_validate_config": async_validate_config,
    }


def platform_members(hosted: HostedIntegration, domain: str) -> dict[str, Any]:
    """Return what an entity domain looks for in a platform file."""

    def note(discovery_info: DiscoveryInfoType | None) -> None:
        if domain not in YAML_PLATFORMS:
            hosted.gaps.async_add("YAML platform", domain)
        elif discovery_info is not None:
            hosted.gaps.async_add("another integration loading its platform", domain)

    async def async_setup_platform(
        hass: HomeAssistant, config: ConfigType, add: Any, info: Any = None
    ) -> bool:
        note(info)
        return True

    async def async_get_service(
        hass: HomeAssistant, config: ConfigType, info: Any = None
    ) -> _NoNotifier:
        note(info)
        return _NoNotifier()

    async def async_get_engine(
        hass: HomeAssistant, config: ConfigType, info: Any = None
    ) -> object:
        if domain == Platform.STT or "speech" in optional.survey():
            hosted.gaps.async_add("YAML platform", domain)
            raise HomeAssistantError(f"The sandbox of {hosted.domain} has no {domain}")
        providers = await async_import_module(hass, _PROVIDERS)
        return providers.async_provider_of(hosted)

    members: dict[str, Any] = {"async_setup_platform": async_setup_platform}
    if domain == Platform.NOTIFY:
        members["async_get_service"] = async_get_service
    elif domain in (Platform.STT, Platform.TTS):
        members["async_get_engine"] = async_get_engine
    elif domain == Platform.DEVICE_TRACKER:
        members["async_setup_scanner"] = async_setup_platform
    if is_checking_offline():
        members["PLATFORM_SCHEMA"] = partial(_accept_unchecked, hosted)
    return members


class _NoNotifier:
    """A legacy notifier without actions. Those of the real one are mirrored."""

    async def async_setup(self, *args: Any) -> None:
        """Do nothing."""

    async_register_services = async_unregister_services = async_setup


def _accept_unchecked(hosted: HostedIntegration, config: ConfigType) -> ConfigType:
    _warn_unchecked(hosted)
    return config


def _warn_unchecked(hosted: HostedIntegration) -> None:
    # The script logs to its standard output, which may have to be JSON.
    sys.stderr.write(
        f"The configuration of {hosted.domain} is not checked, as it runs in a"
        " sandbox. Check it from a running Home Assistant\n"
    )
