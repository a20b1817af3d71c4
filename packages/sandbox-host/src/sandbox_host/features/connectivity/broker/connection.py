"""Finds main's `mqtt`, without importing it in a home that has none."""

from collections.abc import Callable, Iterable
import sys
from typing import Any, Final

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
)
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.loader import (
    PACKAGE_BUILTIN,
    IntegrationNotLoaded,
    async_get_loaded_integration,
)

from ...hosted import DATA_HOSTED

MQTT: Final = "mqtt"


def is_mains(hass: HomeAssistant) -> bool:
    """Return whether the domain is neither in a sandbox, nor taken by custom code."""
    try:
        is_built_in = async_get_loaded_integration(hass, MQTT).is_built_in
    except IntegrationNotLoaded:
        return False
    return is_built_in and MQTT not in hass.data.get(DATA_HOSTED, ())


def component() -> Any:
    """Return `mqtt`, which has been set up."""
    return sys.modules[f"{PACKAGE_BUILTIN}.{MQTT}"]


def entry_of(hass: HomeAssistant) -> ConfigEntry | None:
    """Return MQTT's one entry."""
    entries = hass.config_entries.async_entries(MQTT, include_ignore=False)
    return entries[0] if entries and is_mains(hass) else None


def loaded_entry(hass: HomeAssistant) -> ConfigEntry | None:
    """Return the entry if it is loaded. A subscription made otherwise would be lost."""
    entry = entry_of(hass)
    if entry and entry.state is ConfigEntryState.LOADED and not entry.disabled_by:
        return entry
    return None


def follow_entry(hass: HomeAssistant, action: Callable[[], None]) -> CALLBACK_TYPE:
    """Call `action` whenever the entry changes."""

    @callback
    def on_change(_: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.domain == MQTT:
            action()

    return async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, on_change)


def user_of(hass: HomeAssistant, domains: Iterable[str], named: str) -> str:
    """Return the integration that the child named, or else one that builds on MQTT.

    The child cannot tell who made a task of one of MQTT's own coroutines.
    """
    if named:
        return named
    for domain in domains:
        integration = async_get_loaded_integration(hass, domain)
        if MQTT in (*integration.dependencies, *integration.after_dependencies):
            return domain
    return ""
