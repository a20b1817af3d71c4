"""Keeps the changes and events that no process was there to hear, for the next one.

The new process starts with the states that the last one had. Once it has set up, and
so listens, it gets all that has happened since, in order.
"""

from collections.abc import Callable, Iterable
from itertools import chain
import logging
from typing import TYPE_CHECKING, Any, Self

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import Context, Event, HomeAssistant, State, callback

from ..grants.store import DATA_GRANTS
from ..group_state import Phase
from ..limits import MAX_MISSED
from .base import Feature

if TYPE_CHECKING:
    from ..stand_in import StandIn

_LOGGER = logging.getLogger(__name__)


class Missed:
    """Records what one process would have heard, for as long as anyone holds this."""

    def __init__(
        self,
        hass: HomeAssistant,
        may_read: Callable[[str], bool] | None,
        event_types: Iterable[str],
    ) -> None:
        """Take what the process was following."""
        self._hass = hass
        self._may_read = may_read
        self._types = {*event_types, *([EVENT_STATE_CHANGED] if may_read else ())}
        self._holders: set[object] = set()
        self._listeners: list[Callable[[], None]] = []
        self.events: dict[int, Event[Any]] = {}
        """The newest ones, by `id`."""
        self.before: dict[str, State | None] = {}
        """The state that the process had of each entity that has changed."""
        self.dropped = 0

    def hold(self, holder: object) -> Self:
        """Record, until each holder has let go."""
        if not self._holders:
            listen = self._hass.bus.async_listen
            self._listeners = [listen(each, self._on_event) for each in self._types]
        self._holders.add(holder)
        return self

    def release(self, holder: object) -> None:
        """Let go."""
        self._holders.discard(holder)
        while self._listeners and not self._holders:
            self._listeners.pop()()

    @callback
    def _on_event(self, event: Event[Any]) -> None:
        if event.event_type == EVENT_STATE_CHANGED:
            if not (self._may_read and self._may_read(event.data["entity_id"])):
                return
            self.before.setdefault(event.data["entity_id"], event.data["old_state"])
        self.events[id(event)] = event
        if len(self.events) > MAX_MISSED:
            del self.events[next(iter(self.events))]
            self.dropped += 1


class CatchUp(Feature):
    """Holds back from a new process what it cannot hear yet."""

    def register(self) -> None:
        """Start with nothing missed."""
        self._missed: list[Missed] = []
        self.subscriptions.append(self._let_go)

    def attach(self, stand_in: StandIn) -> None:
        """Take up what the integration has missed."""
        missed = stand_in.presence.missed
        if missed and missed not in self._missed:
            self._missed.append(missed.hold(self))

    def state_of(self, entity_id: str) -> State | None:
        """Return the state that the process is to start with."""
        for missed in self._missed:
            if entity_id in missed.before:
                return missed.before[entity_id]
        return self.hass.states.get(entity_id)

    def holds(self, event: Event[Any]) -> bool:
        """Return whether an event has to wait for its turn."""
        return bool(self._missed) and any(id(event) in e.events for e in self._missed)

    def forget(self, event_type: str, context: Context) -> None:
        """Leave out the event that the process has just caused, and knows of."""
        for missed in self._missed:
            for key, event in reversed(missed.events.items()):
                if event.context is context and event.event_type == event_type:
                    del missed.events[key]
                    break

    def recovered(self) -> None:
        """Deliver, if that was all that it waited for."""
        self.review()

    def review(self) -> None:
        """Deliver, unless an integration that may hear others is still away.

        Many listen only once they have heard that Home Assistant has started.
        """
        if self.bridge.supervisor.recovery.is_due:
            return
        book = self.hass.data[DATA_GRANTS].book
        if not self._missed or any(
            each.presence.phase is Phase.AWAY and book.of(domain)
            for domain, each in self.bridge.hosted.items()
        ):
            return
        taken = self._missed
        self._let_go()
        for stand_in in self.bridge.hosted.values():
            stand_in.presence.forget_missed()
        events = dict(chain.from_iterable(each.events.items() for each in taken))
        in_order = list(events.values())
        if len(taken) > 1:
            in_order.sort(key=lambda each: each.time_fired_timestamp)
        self._deliver(in_order, {name for each in taken for name in each.before})
        if dropped := max(each.dropped for each in taken):
            group = self.bridge.supervisor.group
            _LOGGER.warning("Sandbox %s has missed %d older events", group, dropped)

    def _deliver(self, events: list[Event[Any]], changed: set[str]) -> None:
        reading = self.bridge.reading
        for event in events:
            if event.event_type == EVENT_STATE_CHANGED:
                entity_id = event.data["entity_id"]
                changed.discard(entity_id)
                reading.show_change(entity_id, event.data["new_state"], event.context)
            else:
                self.bridge.events.pass_on(event)
        # Every change of these was among the dropped.
        for entity_id in changed:
            reading.show_change(entity_id, self.hass.states.get(entity_id), Context())

    def _let_go(self) -> None:
        missed, self._missed = self._missed, []
        for each in missed:
            each.release(self)
