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


class Watcher(Protocol):
    """Is told of each new listener, while its caller is on the stack."""

    def on_listen(self, event_type: str) -> None:
        """Note a listener on the bus."""

    def on_track(self, entity_ids: Iterable[str]) -> None:
        """Note a listener for changes of state."""


_WATCHER: HassKey[Watcher] = HassKey("sandbox_client.watcher")


def open_listeners(hass: HomeAssistant, watcher: Watcher) -> None:
    """Tell `watcher` of listeners. Call this before any integration is imported."""

    class Bus(EventBus):
        __slots__ = ()

        def async_listen(self, event_type: Any, *args: Any, **kwargs: Any) -> Any:
            watcher.on_listen(str(event_type))
            return super().async_listen(event_type, *args, **kwargs)

        def async_listen_once(self, event_type: Any, *args: Any, **kwargs: Any) -> Any:
            watcher.on_listen(str(event_type))
            return super().async_listen_once(event_type, *args, **kwargs)

    hass.bus.__class__ = Bus


def open_tracking(hass: HomeAssistant, watcher: Watcher) -> None:
    """Likewise for those who follow an entity's state."""
    hass.data[_WATCHER] = watcher
    for name in ("async_track_state_change_event", "async_track_state_report_event"):
        intercept(event, name, _track)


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
