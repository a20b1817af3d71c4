"""The `media_source` platform of a sandboxed integration.

The source is in `media_source_proxy`, which is imported only once one is wanted.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module
from homeassistant.loader import async_get_integration
from homeassistant.util.hass_dict import HassKey

from .. import optional
from ..errors import CapabilityOffError
from .base import Feature

if TYPE_CHECKING:
    from ..stand_in import StandIn
    from .media_source_proxy import SourceProxy

_SOURCES: HassKey[dict[str, SourceProxy]] = HassKey("sandbox.media_sources")


def media_source_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get_media_source(hass: HomeAssistant) -> SourceProxy:
        try:
            name = f"{__package__}.media_source_proxy"
            module = await async_import_module(hass, name)
        except Exception as err:
            optional.survey().add("media_sources", f"{type(err).__name__}: {err}")
            stand_in.gaps.async_miss("media_sources")
            raise CapabilityOffError("media_sources") from err
        integration = await async_get_integration(hass, stand_in.domain)
        source: SourceProxy = module.SourceProxy(stand_in, integration.name)
        await source.async_open()
        hass.data.setdefault(_SOURCES, {})[stand_in.domain] = source
        return source

    return {"async_get_media_source": async_get_media_source}


class SourceReopener(Feature):
    """Has a new process make the sources that main has, since some register views."""

    def register(self) -> None:
        """Handle nothing: the child only answers."""

    def recovered(self) -> None:
        """Open the sources of the integrations that are back."""
        for domain, source in self.hass.data.get(_SOURCES, {}).items():
            if domain in self.bridge.hosted:
                self.hass.async_create_background_task(
                    _async_reopen(source), f"sandbox media source {domain}"
                )


async def _async_reopen(source: SourceProxy) -> None:
    # Whoever uses the source next gets the error.
    with suppress(Exception):
        await source.async_open()
