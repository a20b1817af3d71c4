"""A step of the child's own around the set-up of a component.

The helpers of speech and of Assist answer at once, so what they need from main must be
there before anything that depends on the component runs.
"""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from homeassistant import setup
from homeassistant.core import HomeAssistant
from homeassistant.helpers.typing import ConfigType
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

type _Step = Callable[[], AbstractAsyncContextManager[None]]

_STEPS: HassKey[dict[str, _Step]] = HassKey("sandbox_client.set_up_steps")


def around_set_up(hass: HomeAssistant, domain: str, step: _Step) -> None:
    """Set a component up within `step`. Call this after `open_setup`."""
    hass.data.setdefault(_STEPS, {})[domain] = step
    intercept(setup, "_async_setup_component", _async_setup_component)


async def _async_setup_component(
    original: Callable[..., Awaitable[bool]],
    hass: HomeAssistant,
    domain: str,
    config: ConfigType,
) -> bool:
    step = hass.data.get(_STEPS, {}).get(domain, nullcontext)
    async with step():
        return await original(hass, domain, config)
