"""Which version of an integration runs, and which others it could run."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Final

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.loader import IntegrationNotLoaded, async_get_loaded_integration
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

SIGNAL_VERSIONS: Final[SignalType[str]] = SignalType("sandbox_versions")
"""The versions of the integration with this domain have changed."""

_KNOWN: HassKey[dict[str, Versions]] = HassKey("sandbox.versions")


@dataclass(frozen=True, slots=True)
class Versions:
    """Each as its manifest has it. Different code may have the same version."""

    running: str | None = None
    ready: str | None = None
    """What an update would run instead."""
    previous: str | None = None
    """What `sandbox.go_back` would run instead."""


@callback
def versions_of(hass: HomeAssistant, domain: str) -> Versions:
    """Return the versions of any integration. A built-in one has none."""
    if known := hass.data.get(_KNOWN, {}).get(domain):
        return known
    with suppress(IntegrationNotLoaded):
        if version := async_get_loaded_integration(hass, domain).version:
            return Versions(str(version))
    return Versions()


@callback
def async_set_versions(hass: HomeAssistant, domain: str, **changes: str | None) -> None:
    """Change some of an integration's versions, and announce that."""
    before = versions_of(hass, domain)
    hass.data.setdefault(_KNOWN, {})[domain] = after = replace(before, **changes)
    if after != before:
        async_dispatcher_send(hass, SIGNAL_VERSIONS, domain)
