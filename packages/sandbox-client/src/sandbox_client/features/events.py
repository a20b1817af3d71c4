"""Mirrors the integrations' own events to main."""

from typing import Any

from homeassistant.const import MATCH_ALL
from homeassistant.core import Event, callback

from sandbox_protocol import EncodeError
from sandbox_protocol.messages.events_pb2 import FireEvent
from sandbox_protocol.records import sendable
from sandbox_protocol.tables.components import CORE_EVENTS, in_namespace

from .base import Feature, log_unsent


class EventMirror(Feature):
    """Forwards each event that is named after a hosted integration."""

    def register(self) -> None:
        """Listen to the whole bus."""
        self.hass.bus.async_listen(MATCH_ALL, self._on_event)

    @callback
    def _on_event(self, event: Event[Any]) -> None:
        if (event_type := str(event.event_type)) in CORE_EVENTS:
            return
        hosted = self.features.integrations.hosted
        owner = next((each for each in hosted if in_namespace(event_type, each)), None)
        if owner is None:
            gaps = self.features.gaps
            gaps.report("firing the event", event_type, gaps.blame())
            return
        try:
            data = sendable(self.values.encode(event.data))
            self.channel.push(
                FireEvent(event_type=event_type, data=data, context_id=event.context.id)
            )
        except EncodeError as err:
            log_unsent(owner, f"The event {event_type}", err)
