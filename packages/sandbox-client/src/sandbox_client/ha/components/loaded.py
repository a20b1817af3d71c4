"""The list of loaded components, which has one content for each kind of caller.

Home Assistant's own code would import the platforms of whatever it finds there, or
hears of. Its helpers for waiting read the list on behalf of whoever calls them.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator
import sys
from types import FrameType
from typing import Any, Protocol

from homeassistant import setup
from homeassistant.const import EVENT_COMPONENT_LOADED
from homeassistant.core import HomeAssistant, callback
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

_WAITING = ("_async_when_setup", "async_wait_component", "async_when_setup")


class Others(Protocol):
    """Knows main's components."""

    def others(self, frame: FrameType, sought: object = None) -> set[str]:
        """Return the components that a frame is to see besides the child's."""

    def is_on_main(self, domain: str) -> bool:
        """Return whether main runs a component."""

    async def async_wait(self, domains: Iterable[str]) -> None:
        """Return once main has set up those that it is about to."""


_OTHERS: HassKey[Others] = HassKey("sandbox_client.others")
HAS_SUPERVISOR: HassKey[bool] = HassKey("sandbox_client.has_supervisor")


def is_on_main(hass: HomeAssistant, domain: str) -> bool:
    """Return whether main is known to run a component."""
    return (main := hass.data.get(_OTHERS)) is not None and main.is_on_main(domain)


async def async_wait_for(hass: HomeAssistant, domains: Iterable[str]) -> None:
    """Return once main has set up those of some components that it is about to."""
    if main := hass.data.get(_OTHERS):
        await main.async_wait(domains)


def _caller() -> FrameType:
    """Return the frame that the caller of this function's caller acts for."""
    frame = sys._getframe(2)
    while frame.f_back and (
        frame.f_globals.get("__name__", "").startswith("sandbox_")
        or (
            frame.f_globals is vars(setup) and frame.f_code.co_name.startswith(_WAITING)
        )
    ):
        frame = frame.f_back
    return frame


def _wants_only_the_address(frame: FrameType) -> bool:
    """Return whether `is_hassio` is asked only for the URL that add-ons use."""
    asker = frame.f_back
    return bool(asker and asker.f_code.co_name == "get_supervisor_network_url")


def open_components(hass: HomeAssistant, main: Others) -> None:
    """Let some callers see main's components, and hear of new ones."""
    own = hass.config.components

    class Components(type(own)):  # type: ignore[misc]
        def __contains__(self, name: object) -> bool:
            if set.__contains__(self, name):
                return True
            frame = sys._getframe(1)
            if name == "hassio" and _wants_only_the_address(frame):
                return hass.data.get(HAS_SUPERVISOR, False)
            is_helper = frame.f_globals is vars(setup)
            return name in main.others(_caller() if is_helper else frame, name)

        def __iter__(self) -> Iterator[str]:
            return iter({*set.__iter__(self), *main.others(sys._getframe(1))})

    @callback
    def is_own(data: Any) -> bool:
        return set.__contains__(own, data["component"])

    class Bus(type(hass.bus)):  # type: ignore[misc]
        __slots__ = ()

        def async_listen(self, event_type: Any, *args: Any, **kwargs: Any) -> Any:
            if (
                event_type == EVENT_COMPONENT_LOADED
                and len(args) == 1
                and not kwargs
                and _caller().f_globals["__name__"].startswith("homeassistant.")
            ):
                kwargs = {"event_filter": is_own}
            return super().async_listen(event_type, *args, **kwargs)

    own.__class__, hass.bus.__class__ = Components, Bus
    hass.data[_OTHERS] = main
    intercept(setup, "async_wait_component", _async_wait_component)
    intercept(setup, "async_get_loaded_integrations", _get_loaded)


def _get_loaded(original: Callable[..., set[str]], hass: HomeAssistant) -> set[str]:
    main = hass.data.get(_OTHERS)
    others = main.others(_caller()) if main else ()
    return original(hass) | {each for each in others if "." not in each}


async def _async_wait_component(
    original: Callable[..., Awaitable[bool]], hass: HomeAssistant, domain: str
) -> bool:
    if (main := hass.data.get(_OTHERS)) and main.others(_caller()):
        await main.async_wait([domain])
    return await original(hass, domain)
