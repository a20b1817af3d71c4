"""Fires a child's events on main, and passes on those that it may hear."""

from collections.abc import Collection
import re
from typing import Any

from homeassistant.const import (
    EVENT_CALL_SERVICE,
    EVENT_STATE_CHANGED,
    MAX_LENGTH_EVENT_EVENT_TYPE,
)
from homeassistant.core import CALLBACK_TYPE, Context, Event, EventOrigin, callback

from sandbox_protocol import EncodeError, ProtocolError
from sandbox_protocol.messages import core_pb2, events_pb2 as pb
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.components import in_namespace, reload_event
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ..grants.asks import DATA_ASKS
from ..grants.call_events import Hearing
from ..grants.events import is_reserved
from ..grants.scope import EVERYTHING
from ..grants.tokens import plain_without_tokens
from ..limits import MAX_LISTENED_EVENTS
from ..stand_in import StandIn
from ..stand_ins import DATA_STAND_INS
from .base import Feature

# Events of built-in integrations that a well-chosen domain would also be a prefix of.
_BUILT_IN_EVENTS = (
    "homeassistant_",
    "ios.",
    "mobile_app_",
    "shopping_list_",
    "system_log_",
    "zwave_js_",
)


# The verdict on this many event types is kept. Others are judged each time.
_MAX_REMEMBERED = 1000

# For a listener to one of these: the kind of grant of which any will do, and what to
# ask for when there is none.
_SERVED_BY = {
    str(EVENT_STATE_CHANGED): (Kind.READ, (Kind.READ, EVERYTHING)),
    EVENT_CALL_SERVICE: (Kind.CONTROL, (Kind.LISTEN, EVENT_CALL_SERVICE)),
}


def is_own_event(event_type: str, domain: str, installed: Collection[str]) -> bool:
    """Return whether an event, named after a domain, is no other integration's."""
    if is_reserved(event_type := event_type.lower()):
        return False
    if event_type == reload_event(domain):
        return True
    prefixes = [event_type[: cut.start()] for cut in re.finditer(r"[_.]|$", event_type)]
    others = [each for each in prefixes if each != domain and each in installed]
    if any(len(each) > len(domain) for each in others):
        return False
    # `battery_notes` may fire `battery_notes_low`, but no `tag_scanned` its own name.
    return not others or not (
        event_type == domain or event_type.startswith(_BUILT_IN_EVENTS)
    )


class EventMirror(Feature):
    """Events named after a hosted integration cross freely, and others by grant."""

    def register(self) -> None:
        """Take the child's events and listeners."""
        self._own: set[str] = set()
        self._wanted: set[str] = set()
        """What the child listens to, of the types that need no `listen` grant."""
        self._listeners: dict[str, CALLBACK_TYPE] = {}
        self._asked: set[tuple[str, str]] = set()
        self._firing: tuple[str, Context] | None = None
        self._calling: tuple[str, Context] | None = None
        self.channel.on_push(pb.FireEvent, self._on_fire)
        self.channel.on_push(pb.Listen, self._on_listen)
        self.subscriptions.append(lambda: self._follow(()))

    def grants_changed(self) -> None:
        """Listen to what is granted now, and to nothing else."""
        grants = self.bridge.grants
        self._follow(self._wanted | grants.granted(Kind.LISTEN))
        for integration, event_type in list(self._asked):
            kind, ask = _SERVED_BY[event_type]
            if grants.granted(kind):
                self._asked.remove((integration, event_type))
                self.hass.data[DATA_ASKS].async_drop(integration, *ask)

    @property
    def followed(self) -> list[str]:
        """Return the types of event that the child hears."""
        return list(self._listeners)

    def is_own(self, event_type: str, stand_in: StandIn) -> bool:
        """Return whether an event is one integration's alone."""
        installed = self.hass.data[DATA_STAND_INS].placer.domains
        return (
            stand_in.has_namespace
            and in_namespace(event_type, stand_in.domain)
            and is_own_event(event_type, stand_in.domain, installed)
        )

    def expect_call(self, action: str, context: Context) -> None:
        """Note that the next `call_service` is of the child's own making."""
        self._calling = (
            (action, context) if EVENT_CALL_SERVICE in self._wanted else None
        )

    def _is_hosted(self, event_type: str) -> bool:
        if event_type in self._own:
            return True
        if len(event_type) > MAX_LENGTH_EVENT_EVENT_TYPE or not any(
            self.is_own(event_type, each) for each in self.bridge.hosted.values()
        ):
            return False
        if len(self._own) < _MAX_REMEMBERED:
            self._own.add(event_type)
        return True

    def _on_fire(self, message: pb.FireEvent) -> None:
        event_type, grants = message.event_type, self.bridge.grants
        if not self._is_hosted(event_type) and not grants.allows(Kind.FIRE, event_type):
            if not message.integration or is_reserved(event_type):
                raise ProtocolError(
                    f"Event {one_line(event_type)} is not this sandbox's"
                )
            grants.ask(message.integration, Kind.FIRE, event_type)
            return
        data = self.values.shown.decode_dict(acceptable(message.data))
        origin = EventOrigin.remote if message.is_remote else EventOrigin.local
        context = self.bridge.contexts.adopt(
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
        self.bridge.catch_up.forget(event_type, context)
        self.bridge.pacer.note(len(message.data))

    def _on_listen(self, message: pb.Listen) -> None:
        event_type, grants = message.event_type, self.bridge.grants
        is_hosted = self._is_hosted(event_type)
        if (
            is_hosted or event_type == EVENT_CALL_SERVICE
        ) and event_type not in self._wanted:
            if len(self._wanted) >= MAX_LISTENED_EVENTS:
                raise ProtocolError(
                    f"A sandbox may listen to {MAX_LISTENED_EVENTS} events of its own"
                )
            self._wanted.add(event_type)
            self._follow(self._wanted | grants.granted(Kind.LISTEN))
        if is_hosted or not (integration := message.integration):
            return
        if event_type not in _SERVED_BY:
            grants.ask(integration, Kind.LISTEN, event_type)
            return
        kind, ask = _SERVED_BY[event_type]
        if not grants.granted(kind):
            grants.ask(integration, *ask)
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
            self.bridge.catch_up.forget(EVENT_CALL_SERVICE, event.context)
        if not self.bridge.catch_up.holds(event):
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
            self.channel.push(
                pb.EventFired(
                    event_type=str(event.event_type),
                    data=values.encode(plain_without_tokens(values, data)),
                    context=self.bridge.contexts.show(event.context),
                    is_remote=event.origin is EventOrigin.remote,
                    time_fired=event.time_fired_timestamp,
                )
            )
        except EncodeError as err:
            self.bridge.refusals.report_own(
                f"Hearing the event {event.event_type}", err
            )

    def _call_data(self, event: Event[Any]) -> Any:
        """Return a `call_service` event's data as the child may see it, if at all."""
        bridge, grants = self.bridge, self.bridge.grants
        domain, service = str(event.data.get("domain")), str(event.data.get("service"))
        calling, self._calling = self._calling, None
        if calling == (f"{domain}.{service}", event.context):
            return event.data
        data = event.data.get("service_data")
        # The child fires this itself for an action that runs there.
        if bridge.services.is_own((domain, service)) or not isinstance(data, dict):
            return None
        read, control = grants.scope(Kind.READ), grants.scope(Kind.CONTROL)
        heard = Hearing(
            self.hass,
            listens=grants.allows(Kind.LISTEN, EVENT_CALL_SERVICE),
            reads_everything=read.is_everything,
            may_read=lambda each: read.has_entity(each) or grants.is_own(each),
            may_control=lambda each: control.has_entity(each) or grants.is_own(each),
        ).of(domain, service, data)
        if heard is None:
            return None
        return {"domain": domain, "service": service, "service_data": heard}
