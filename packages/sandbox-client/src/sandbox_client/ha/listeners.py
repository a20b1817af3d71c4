"""Who listens to the bus, and who follows an entity's state.

Home Assistant announces neither. A child must know, since what happens on main
never reaches such a listener, and since most of its own states have none.
"""

from collections.abc import Callable, Collection, Iterable
import logging
from typing import Any

from homeassistant.core import Context, EventBus, EventOrigin, HomeAssistant
from homeassistant.helpers import event
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

_LOGGER = logging.getLogger(__name__)

type Take = Callable[[Any, Context], bool]
"""Gets the data of a state's event, and returns whether that needs no event."""

_ON_TRACK: HassKey[Callable[[Iterable[str]], None]] = HassKey("sandbox_client.on_track")


def open_listeners(hass: HomeAssistant, on_listen: Callable[[str], None]) -> None:
    """Tell of each new listener. Call this before any integration is imported."""

    class Bus(EventBus):
        __slots__ = ()

        def async_listen(self, event_type: Any, *args: Any, **kwargs: Any) -> Any:
            on_listen(str(event_type))
            return super().async_listen(event_type, *args, **kwargs)

        def async_listen_once(self, event_type: Any, *args: Any, **kwargs: Any) -> Any:
            on_listen(str(event_type))
            return super().async_listen_once(event_type, *args, **kwargs)

    hass.bus.__class__ = Bus


def open_tracking(
    hass: HomeAssistant, on_track: Callable[[Iterable[str]], None]
) -> None:
    """Likewise for those who follow an entity's state."""
    hass.data[_ON_TRACK] = on_track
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
    if on_track := hass.data.get(_ON_TRACK):
        on_track(named)
    return original(hass, named, *args, **kwargs)


def open_state_shortcut(
    hass: HomeAssistant, take: Take, spared: Collection[Callable[..., Any]]
) -> None:
    """Offer `take` each state that only the `spared` listeners would hear of."""
    states: Any = hass.states
    states._bus = _StateBus(hass.bus, take, spared)


class _StateBus:
    """Stands for the bus in the state machine. An event is a quarter of a write."""

    __slots__ = ("_bus", "_spared", "_take")

    def __init__(
        self, bus: EventBus, take: Take, spared: Collection[Callable[..., Any]]
    ) -> None:
        self._bus = bus
        self._take = take
        self._spared = {
            job
            for listeners in bus._listeners.values()
            for job, _ in listeners
            if job.target in spared
        }

    def async_fire_internal(
        self,
        event_type: Any,
        data: Any,
        origin: EventOrigin = EventOrigin.local,
        *,
        context: Context | None = None,
        time_fired: float | None = None,
    ) -> None:
        bus = self._bus
        # Within a listener, the events that were fired earlier are still to come.
        if context and not bus._dispatching:
            try:
                for job, wants in bus._listeners[event_type] + bus._match_all_listeners:
                    if job not in self._spared and (wants is None or wants(data)):
                        break
                else:
                    if self._take(data, context):
                        return
            except Exception:
                _LOGGER.debug("A state goes through the bus", exc_info=True)
        bus.async_fire_internal(event_type, data, origin, context, time_fired)
