"""Fires a child's events on main."""

from collections.abc import Collection
import re

from homeassistant.const import MAX_LENGTH_EVENT_EVENT_TYPE

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.events_pb2 import FireEvent
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.components import CORE_EVENTS, in_namespace
from sandbox_protocol.text import one_line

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


def is_own_event(event_type: str, domain: str, installed: Collection[str]) -> bool:
    """Return whether an event, named after a domain, is no other integration's."""
    if (event_type := event_type.lower()) in CORE_EVENTS:
        return False
    prefixes = [event_type[: cut.start()] for cut in re.finditer(r"[_.]|$", event_type)]
    others = [each for each in prefixes if each != domain and each in installed]
    if any(len(each) > len(domain) for each in others):
        return False
    # `battery_notes` may fire `battery_notes_low`, but no `tag_scanned` its own name.
    return not others or not (
        event_type == domain or event_type.startswith(_BUILT_IN_EVENTS)
    )


class EventMirror(Feature):
    """Fires each event that is named after a hosted integration."""

    def register(self) -> None:
        """Take the child's events."""
        self._allowed: set[str] = set()
        self.channel.on_push(FireEvent, self._on_fire)

    def is_own(self, event_type: str, stand_in: StandIn) -> bool:
        """Return whether an event is one integration's alone."""
        installed = self.hass.data[DATA_STAND_INS].placer.domains
        return (
            stand_in.has_namespace
            and in_namespace(event_type, stand_in.domain)
            and is_own_event(event_type, stand_in.domain, installed)
        )

    def _on_fire(self, message: FireEvent) -> None:
        event_type = message.event_type
        if event_type in self._allowed or self._allow(event_type):
            context = self.bridge.contexts.restore(message.context_id)
            data = acceptable(message.data)
            self.hass.bus.async_fire(
                event_type, self.values.decode_dict(data), context=context
            )
            self.bridge.pacer.note(len(data))

    def _allow(self, event_type: str) -> bool:
        named = [each for each in self.bridge.hosted if in_namespace(event_type, each)]
        if not named or len(event_type) > MAX_LENGTH_EVENT_EVENT_TYPE:
            raise ProtocolError(f"Event {one_line(event_type)} is not this sandbox's")
        stand_in = self.bridge.hosted[max(named, key=len)]
        if not self.is_own(event_type, stand_in):
            stand_in.gaps.async_add("firing the event", event_type)
            return False
        if len(self._allowed) < _MAX_REMEMBERED:
            self._allowed.add(event_type)
        return True
