"""The `media_source` platform of a sandboxed integration.

The source is in `media_source_proxy`, which is imported only once one is wanted.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module
from homeassistant.loader import async_get_integration
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.ordering import needs

from ...model.errors import CapabilityOffError
from .. import optional
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.core import CoreConfigSender

if TYPE_CHECKING:
    from .media_source_proxy import SourceProxy

_SOURCES: HassKey[dict[str, SourceProxy]] = HassKey("sandbox.media_sources")


def media_source_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get_media_source(hass: HomeAssistant) -> SourceProxy:
        try:
            name = f"{__package__}.media_source_proxy"
            module = await async_import_module(hass, name)
        except Exception as err:
            optional.survey().add("media_sources", f"{type(err).__name__}: {err}")
            hosted.gaps.async_miss("media_sources")
            raise CapabilityOffError("media_sources") from err
        integration = await async_get_integration(hass, hosted.domain)
        source: SourceProxy = module.SourceProxy(hosted, integration.name)
        await source.async_open()
        hass.data.setdefault(_SOURCES, {})[hosted.domain] = source
        return source

    return {"async_get_media_source": async_get_media_source}


class SourceReopener(Feature):
    """Has a new process make the sources that main has, since some register views."""

    # A source is made in a Home Assistant that has started.
    _after_core = needs(CoreConfigSender)

    def register(self) -> None:
        """Handle nothing: the child only answers."""

    def recovered(self) -> None:
        """Open the sources of the integrations that are back."""
        for domain, source in self.hass.data.get(_SOURCES, {}).items():
            if domain in self.integrations:
                self.hass.async_create_background_task(
                    _async_reopen(source), f"sandbox media source {domain}"
                )


async def _async_reopen(source: SourceProxy) -> None:
    # Whoever uses the source next gets the error.
    with suppress(Exception):
        await source.async_open()
