"""Finds a platform file in each hosted integration, as that is set up."""

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import Event, callback
from homeassistant.loader import async_get_loaded_integration

from ..base import FeatureContext


def on_platform_file(
    context: FeatureContext, name: str, process: Callable[[str, Any], Awaitable[None]]
) -> None:
    """Call `process` with the domain and the module of each file of this name.

    Home Assistant's own helper would import those of the private components too.
    """
    hass = context.hass

    @callback
    def has_file(data: Any) -> bool:
        return data["component"] in context.hosted and bool(
            async_get_loaded_integration(hass, data["component"]).platforms_exists(
                (name,)
            )
        )

    async def async_process(event: Event[Any]) -> None:
        integration = async_get_loaded_integration(hass, event.data["component"])
        await process(integration.domain, await integration.async_get_platform(name))

    hass.bus.async_listen(EVENT_COMPONENT_LOADED, async_process, has_file)
