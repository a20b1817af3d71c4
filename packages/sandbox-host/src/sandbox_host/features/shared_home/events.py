"""Fires a child's events on main, and passes on those that it may hear."""

from collections.abc import Collection
from functools import partial
from typing import Any

from homeassistant.const import EVENT_CALL_SERVICE, EVENT_STATE_CHANGED
from homeassistant.core import CALLBACK_TYPE, Context, Event, EventOrigin, callback

from sandbox_protocol import EncodeError, ProtocolError
from sandbox_protocol.messages.lifecycle import core_pb2
from sandbox_protocol.messages.shared_home import events_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...access.grants.asks import DATA_ASKS
from ...access.grants.call_events import CallEventFilter
from ...access.grants.events import is_reserved
from ...access.grants.scope import EVERYTHING
from ...access.grants.tokens import plain_without_tokens
from ...model.limits import MAX_LISTENED_EVENTS
from ..actions.services import ServiceMirror
from ..activity import Deed
from ..base import Feature
from ..reporting.refusals import RefusalCollector
from .catch_up import CatchUp

# For a listener to one of these: the kind of grant of which any will do, and what to
# ask for when there is none.
_SERVED_BY = {
    str(EVENT_STATE_CHANGED): (Kind.READ, (Kind.READ, EVERYTHING)),
    EVENT_CALL_SERVICE: (Kind.CONTROL, (Kind.LISTEN, EVENT_CALL_SERVICE)),
}


class EventMirror(Feature):
    """Events named after a hosted integration cross freely, and others by grant."""

    _catch_up = needs(CatchUp)
    _refusals = needs(RefusalCollector)
    _services = needs(ServiceMirror)

    def register(self) -> None:
        """Take the child's events and listeners."""
        self._catch_up.pass_on = self.pass_on
        self._wanted: set[str] = set()
        """What the child listens to, of the types that need no `listen` grant."""
        self._listeners: dict[str, CALLBACK_TYPE] = {}
        self._asked: set[tuple[str, str]] = set()
        self._firing: tuple[str, Context] | None = None
        self._calling: tuple[str, Context] | None = None
        self.peer.on_push(pb.FireEvent, self._on_fire)
        self.peer.on_push(pb.Listen, self._on_listen)
        self.subscriptions.append(lambda: self._follow(()))

    def grants_changed(self) -> None:
        """Listen to what is granted now, and to nothing else."""
        authority = self.authority
        self._follow(self._wanted | authority.granted(Kind.LISTEN))
        for integration, event_type in list(self._asked):
            kind, ask = _SERVED_BY[event_type]
            if authority.granted(kind):
                self._asked.remove((integration, event_type))
                self.hass.data[DATA_ASKS].async_drop(integration, *ask)

    @property
    def followed(self) -> list[str]:
        """Return the types of event that the child hears."""
        return list(self._listeners)

    def expect_call(self, action: str, context: Context) -> None:
        """Note that the next `call_service` is of the child's own making."""
        self._calling = (
            (action, context) if EVENT_CALL_SERVICE in self._wanted else None
        )

    def _on_fire(self, message: pb.FireEvent) -> None:
        event_type, authority = message.event_type, self.authority
        is_own = authority.owns_event(event_type)
        if not is_own and not authority.allows(Kind.FIRE, event_type):
            if not message.integration or is_reserved(event_type):
                raise ProtocolError(
                    f"Event {one_line(event_type)} is not this sandbox's"
                )
            authority.ask(message.integration, Kind.FIRE, event_type)
            return
        data = self.values.shown.decode_dict(acceptable(message.data))
        origin = EventOrigin.remote if message.is_remote else EventOrigin.local
        context = self.peer.contexts.adopt(
            core_pb2.Context(
                id=message.context_id,
                parent_id=message.context_parent_id,
                user_id=message.context_user_id,
            )
        )
        self._firing = (event_type, context)
        try:
            self.hass.bus.async_fire(event_type, data, origin, context)
        finally:
            self._firing = None
        if not is_own:
            self.note_deed(message.integration, Deed.now("fired", event_type))
        self._catch_up.forget(event_type, context)
        self.peer.pacer.note(len(message.data))

    def _on_listen(self, message: pb.Listen) -> None:
        event_type, authority = message.event_type, self.authority
        is_own = self.authority.owns_event(event_type)
        if (
            is_own or event_type == EVENT_CALL_SERVICE
        ) and event_type not in self._wanted:
            if len(self._wanted) >= MAX_LISTENED_EVENTS:
                raise ProtocolError(
                    f"A sandbox may listen to {MAX_LISTENED_EVENTS} events of its own"
                )
            self._wanted.add(event_type)
            self._follow(self._wanted | authority.granted(Kind.LISTEN))
        if is_own or not (integration := message.integration):
            return
        if event_type not in _SERVED_BY:
            authority.ask(integration, Kind.LISTEN, event_type)
            return
        kind, ask = _SERVED_BY[event_type]
        if not authority.granted(kind):
            authority.ask(integration, *ask)
            self._asked.add((integration, event_type))

    def _follow(self, event_types: Collection[str]) -> None:
        for each in self._listeners.keys() - event_types:
            self._listeners.pop(each)()
        for each in event_types:
            if each not in self._listeners:
                self._listeners[each] = self.hass.bus.async_listen(each, self._on_event)

    @callback
    def _on_event(self, event: Event[Any]) -> None:
        if self._firing == (event.event_type, event.context):
            # The child has had this one. What it sets off on main comes after it.
            self._firing = None
            return
        if self._calling and event.event_type == EVENT_CALL_SERVICE:
            self._catch_up.forget(EVENT_CALL_SERVICE, event.context)
        if not self._catch_up.holds(event):
            self.pass_on(event)

    def pass_on(self, event: Event[Any]) -> None:
        """Send an event, if the child listens to its type and may hear it."""
        if event.event_type not in self._listeners:
            return
        is_call = event.event_type == EVENT_CALL_SERVICE
        if (data := self._call_data(event) if is_call else event.data) is None:
            return
        values = self.values
        try:
            self.peer.push(
                pb.EventFired(
                    event_type=str(event.event_type),
                    data=values.encode(plain_without_tokens(values, data)),
                    context=self.peer.contexts.show(event.context),
                    is_remote=event.origin is EventOrigin.remote,
                    time_fired=event.time_fired_timestamp,
                )
            )
        except EncodeError as err:
            self._refusals.report_own(f"Hearing the event {event.event_type}", err)

    def _call_data(self, event: Event[Any]) -> Any:
        """Return a `call_service` event's data as the child may see it, if at all."""
        authority = self.authority
        domain, service = str(event.data.get("domain")), str(event.data.get("service"))
        calling, self._calling = self._calling, None
        if calling == (f"{domain}.{service}", event.context):
            return event.data
        data = event.data.get("service_data")
        # The child fires this itself for an action that runs there.
        if self._services.is_own((domain, service)) or not isinstance(data, dict):
            return None
        heard = CallEventFilter(
            self.hass,
            listens=authority.allows(Kind.LISTEN, EVENT_CALL_SERVICE),
            reads_everything=authority.scope(Kind.READ).is_everything,
            may_read=partial(authority.may_use_entity, Kind.READ),
            may_control=partial(authority.may_use_entity, Kind.CONTROL),
        ).visible_data(domain, service, data)
        if heard is None:
            return None
        return {"domain": domain, "service": service, "service_data": heard}
