"""Who listens to the bus, and who follows an entity's state.

Home Assistant announces neither. A child must know, since what happens on main
never reaches such a listener.
"""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from homeassistant.core import EventBus, HomeAssistant
from homeassistant.helpers import event
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

NEEDS = ("homeassistant.core:EventBus._hass",)


class Watcher(Protocol):
    """Is told of each new listener, while its caller is on the stack."""

    def on_listen(self, event_type: str) -> None:
        """Note a listener on the bus."""

    def on_track(self, entity_ids: Iterable[str]) -> None:
        """Note a listener for changes of state."""


_WATCHER: HassKey[Watcher] = HassKey("sandbox_client.watcher")


def open_listeners(hass: HomeAssistant, watcher: Watcher) -> None:
    """Tell `watcher` of listeners. Call this before any integration is imported."""
    hass.data[_WATCHER] = watcher
    for name in ("async_listen", "async_listen_once"):
        intercept(EventBus, name, _listen)
    for name in ("async_track_state_change_event", "async_track_state_report_event"):
        intercept(event, name, _track)


def _listen(
    original: Callable[..., Any],
    bus: EventBus,
    event_type: Any,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if watcher := bus._hass.data.get(_WATCHER):
        watcher.on_listen(str(event_type))
    return original(bus, event_type, *args, **kwargs)


def _track(
    original: Callable[..., Any],
    hass: HomeAssistant,
    entity_ids: str | Iterable[str] | None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    named = [entity_ids] if isinstance(entity_ids, str) else list(entity_ids or ())
    if watcher := hass.data.get(_WATCHER):
        watcher.on_track(named)
    return original(hass, named, *args, **kwargs)
