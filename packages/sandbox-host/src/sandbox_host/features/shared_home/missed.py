"""Keeps the changes and events that no process was there to hear, for the next one.

The new process starts with the states that the last one had. Once it has set up, and
so listens, it gets all that has happened since, in order.
"""

from collections.abc import Callable, Iterable
from typing import Any, Self

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import Event, HomeAssistant, State, callback

from ...model.limits import MAX_MISSED


class MissedEvents:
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
