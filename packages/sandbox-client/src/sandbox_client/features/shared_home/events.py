"""Sends the integrations' events to main, and fires those that main passes on."""

from typing import Any

from homeassistant.const import MATCH_ALL
from homeassistant.core import Context, Event, EventOrigin, callback

from sandbox_protocol.messages.shared_home import events_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import fitted
from sandbox_protocol.tables.components import CORE_EVENTS, in_namespace
from sandbox_protocol.text import well_formed

from ..base import Feature
from ..lifecycle.core import context_from, context_to
from ..reporting.gaps import GapReporter
from ..reporting.refusals import RefusalReporter


class EventMirror(Feature):
    """Forwards every event but Home Assistant's own. Main decides which may cross."""

    gaps = needs(GapReporter)
    refusals = needs(RefusalReporter)

    def register(self) -> None:
        """Listen to the whole bus, and to main."""
        self._firing: tuple[str, Context] | None = None
        self._before = self.context.before_events
        self.hass.bus.async_listen(MATCH_ALL, self.on_event)
        self.channel.on_push(pb.EventFired, self._on_fired)

    def _on_fired(self, message: pb.EventFired) -> None:
        context = context_from(message.context)
        self._firing = (message.event_type, context)
        try:
            self.hass.bus.async_fire(
                message.event_type,
                self.values.decode_dict(message.data),
                EventOrigin.remote if message.is_remote else EventOrigin.local,
                context,
                message.time_fired,
            )
        finally:
            self._firing = None

    @callback
    def on_event(self, event: Event[Any]) -> None:
        """Send an event of the child's bus, after the hooks."""
        for hook in self._before:
            hook(event)
        if event.event_type in CORE_EVENTS:
            return
        event_type = str(event.event_type)
        if self._firing == (event_type, event.context):
            # This is main's. What its listeners fire comes after it.
            self._firing = None
            return
        hosted, gaps = self.context.hosted, self.gaps
        owner = next((each for each in hosted if in_namespace(event_type, each)), None)
        owner = owner or gaps.actor()
        context = context_to(event.context)
        data, cut = fitted(self.values, event.data)
        self.channel.push(
            pb.FireEvent(
                integration=owner or "",
                event_type=well_formed(event_type),
                data=data,
                context_id=context.id,
                context_parent_id=context.parent_id,
                context_user_id=context.user_id,
                is_remote=event.origin is EventOrigin.remote,
            )
        )
        if cut:
            self.refusals.report(owner, f"The event {event_type}", cut)
