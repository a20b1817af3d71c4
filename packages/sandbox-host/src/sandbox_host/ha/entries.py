"""The parts of config entries that go by an integration's flow class.

Home Assistant finds that class in `HANDLERS`, which the whole process shares and
which any import of the real flow overwrites. Stand-ins stay out of it.
"""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, Protocol

from homeassistant import config_entries, loader
from homeassistant.config_entries import ConfigEntry, ConfigEntryState, ConfigFlow
from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.typing import ConfigType
from homeassistant.setup import async_process_deps_reqs
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept


class Handler(Protocol):
    """What takes the place of a flow class."""

    async def async_flow_handler(self) -> type[ConfigFlow]:
        """Return the class to make a flow from."""

    async def async_migrate(self, entry: ConfigEntry) -> bool:
        """Bring an entry to the integration's version."""


_HANDLERS: HassKey[Mapping[str, Handler]] = HassKey("sandbox.flow_handlers")


def open_entries(hass: HomeAssistant, handlers: Mapping[str, Handler]) -> None:
    """Use `handlers` for the domains that it has, now or later."""
    hass.data[_HANDLERS] = handlers
    intercept(ConfigEntry, "async_migrate", _async_migrate)
    # Without this name flows are off, and Home Assistant finds no class for them.
    with suppress(AttributeError):
        intercept(config_entries, "_async_get_flow_handler", _async_get_flow_handler)


async def _async_get_flow_handler(
    original: Callable[..., Awaitable[type[ConfigFlow]]],
    hass: HomeAssistant,
    domain: str,
    config: ConfigType,
    *args: Any,
    **kwargs: Any,
) -> type[ConfigFlow]:
    if (handlers := hass.data.get(_HANDLERS)) is not None:
        # A domain gets its stand-in when it is resolved.
        integration = (await loader.async_get_integrations(hass, [domain]))[domain]
        if domain in handlers and isinstance(integration, loader.Integration):
            await async_process_deps_reqs(hass, config, integration)
            return await handlers[domain].async_flow_handler()
    return await original(hass, domain, config, *args, **kwargs)


async def _async_migrate(
    original: Callable[..., Awaitable[bool]],
    entry: ConfigEntry,
    hass: HomeAssistant,
    *args: Any,
    **kwargs: Any,
) -> bool:
    if handler := hass.data.get(_HANDLERS, {}).get(entry.domain):
        return await handler.async_migrate(entry)
    return await original(entry, hass, *args, **kwargs)


def yaml_config(hass: HomeAssistant) -> ConfigType:
    """Return configuration.yaml, which is read before any integration is resolved."""
    return hass.config_entries._hass_config


def update_entry(hass: HomeAssistant, entry: ConfigEntry, **changes: Any) -> None:
    """Update an entry, its subentries included, as one change."""
    hass.config_entries._async_update_entry(entry, **changes)


def set_flags(
    entry: ConfigEntry,
    *,
    options: bool,
    reconfigure: bool,
    subentry_types: dict[str, dict[str, bool]],
) -> None:
    """Set what an entry would otherwise learn from its flow class."""
    entry._supports_options = options
    entry._supports_reconfigure = reconfigure
    entry._supported_subentry_types = subentry_types


def set_retrying(
    hass: HomeAssistant, entry: ConfigEntry, error: HomeAssistantError
) -> None:
    """Show that a loaded entry has stopped running, and will be set up again."""
    # Until 2026.10 the text is always looked up in the entry's own translations.
    if not hasattr(entry, "error_reason_translation_domain"):
        entry._async_set_state(hass, ConfigEntryState.SETUP_RETRY, str(error))
        return
    entry._async_set_state(
        hass,
        ConfigEntryState.SETUP_RETRY,
        str(error),
        error.translation_key,
        error.translation_placeholders,
        error.translation_domain,
    )
