"""Checking the configuration.

Home Assistant calls a platform's schema without awaiting it, and words every error
itself. So the sandboxes' findings are added to its result afterwards.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import check_config
from homeassistant.helpers.check_config import HomeAssistantConfig
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

type _Extend = Callable[[HomeAssistant, HomeAssistantConfig], Awaitable[None]]

_EXTEND: HassKey[_Extend] = HassKey("sandbox.extend_check")


def open_check(hass: HomeAssistant, extend: _Extend) -> None:
    """Let `extend` add to the result of each check."""
    hass.data[_EXTEND] = extend
    intercept(check_config, "async_check_ha_config_file", _async_check)


async def _async_check(
    original: Callable[..., Awaitable[HomeAssistantConfig]],
    hass: HomeAssistant,
    *args: Any,
    **kwargs: Any,
) -> HomeAssistantConfig:
    result = await original(hass, *args, **kwargs)
    if extend := hass.data.get(_EXTEND):
        await extend(hass, result)
    return result
