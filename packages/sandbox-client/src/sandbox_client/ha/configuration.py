"""Where YAML comes from, and where its errors go.

Home Assistant reads `configuration.yaml` itself, hands each component all of it, and
lists what failed in one notification. A child has only what main cuts out for it.
"""

from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from typing import Protocol

from homeassistant import config as conf_util, setup
from homeassistant.core import HomeAssistant
from homeassistant.helpers import reload
from homeassistant.helpers.typing import ConfigType
from homeassistant.loader import Integration
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept


class Source(Protocol):
    """What takes the place of the files."""

    async def async_read_again(self, reloading: str | None) -> ConfigType:
        """Return what the files now have for whoever asks."""

    def on_invalid(self, domain: str) -> None:
        """Note that a component's configuration is of no use at all."""

    def on_failed(self, name: str, link: str | None) -> None:
        """Note that a component or a platform could not be set up."""


_SOURCE: HassKey[Source] = HassKey("sandbox_client.configuration")

# The helper that reloads platforms has no frame of the integration's on its stack.
_reloading: ContextVar[str | None] = ContextVar("reloading", default=None)


def open_configuration(hass: HomeAssistant, source: Source) -> None:
    """Use `source` from now on."""
    hass.data[_SOURCE] = source
    intercept(setup, "async_notify_setup_error", _notify)


def open_reloading() -> None:
    """Use the source for reloads too."""
    intercept(conf_util, "async_handle_component_errors", _handle_errors)
    intercept(conf_util, "async_hass_config_yaml", _async_read)
    intercept(reload, "async_reload_integration_platforms", _async_reload_platforms)


async def _async_read(
    original: Callable[..., Awaitable[ConfigType]], hass: HomeAssistant
) -> ConfigType:
    if source := hass.data.get(_SOURCE):
        return await source.async_read_again(_reloading.get())
    return await original(hass)


async def _async_reload_platforms(
    original: Callable[..., Awaitable[None]],
    hass: HomeAssistant,
    integration_domain: str,
    platform_domains: Iterable[str],
) -> None:
    with _reloading.set(integration_domain):
        await original(hass, integration_domain, platform_domains)


def _handle_errors(
    original: Callable[..., None],
    hass: HomeAssistant,
    integration_config_info: conf_util.IntegrationConfigInfo,
    integration: Integration,
    raise_on_failure: bool = False,
) -> None:
    """Tell main, which cannot validate it, not to keep YAML that is of no use."""
    if integration_config_info.config is None and (source := hass.data.get(_SOURCE)):
        source.on_invalid(integration.domain)
    original(hass, integration_config_info, integration, raise_on_failure)


def _notify(
    original: Callable[..., None],
    hass: HomeAssistant,
    component: str,
    display_link: str | None = None,
) -> None:
    if source := hass.data.get(_SOURCE):
        source.on_failed(component, display_link)
    else:
        original(hass, component, display_link)
