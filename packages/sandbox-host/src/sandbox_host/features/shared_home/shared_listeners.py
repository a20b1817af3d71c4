"""One filter on main's bus for all the sandboxes, since it runs on every state."""

from collections.abc import Callable
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.util.hass_dict import HassKey

type _Filter = Callable[[Any], bool]
type _Listener = Callable[[Event[Any]], None]

_SHARED: HassKey[dict[_Filter, tuple[list[_Listener], CALLBACK_TYPE]]] = HassKey(
    "sandbox.shared_listeners"
)


@callback
def async_listen_to_states(
    hass: HomeAssistant, listener: _Listener, is_wanted: _Filter
) -> CALLBACK_TYPE:
    """Call a listener for the changes that pass a filter, which others may share."""
    shared = hass.data.setdefault(_SHARED, {})
    listeners: list[_Listener] = shared[is_wanted][0] if is_wanted in shared else []

    @callback
    def tell_all(event: Event[Any]) -> None:
        for each in listeners.copy():
            each(event)

    @callback
    def stop() -> None:
        listeners.remove(listener)
        if not listeners:
            shared.pop(is_wanted)[1]()

    if not listeners:
        unlisten = hass.bus.async_listen(EVENT_STATE_CHANGED, tell_all, is_wanted)
        shared[is_wanted] = (listeners, unlisten)
    listeners.append(listener)
    return stop
