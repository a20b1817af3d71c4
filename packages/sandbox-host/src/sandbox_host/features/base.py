"""What every feature has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from homeassistant.core import CALLBACK_TYPE, Event, HomeAssistant, callback
from homeassistant.helpers import area_registry as ar
from homeassistant.helpers.json import json_bytes
from homeassistant.util.event_type import EventType

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.ordering import Dependent
from sandbox_protocol.records import acceptable

from ..access.authority import Authority
from ..model.limits import MAX_AREAS, MAX_ENTRIES, MAX_NAME_CHARS
from .activity import Deed
from .group import Group
from .hosted import HostedIntegration
from .peer import Peer


@dataclass(frozen=True, slots=True)
class FeatureContext:
    """All that a feature is given."""

    hass: HomeAssistant
    peer: Peer
    group: Group
    authority: Authority
    integrations: Mapping[str, HostedIntegration]
    """Those in the process, by domain."""


class Feature(Dependent, ABC):
    """Main's half of one thing that crosses. It lasts as long as one process.

    A feature takes each step after those that it `needs`, and closes before them.
    No other order is to be relied on.
    """

    def __init__(self, context: FeatureContext) -> None:
        """Keep what all features use."""
        self.hass = context.hass
        self.peer = context.peer
        self.group = context.group
        self.authority = context.authority
        self.integrations = context.integrations
        self.values = context.peer.values
        self.subscriptions: list[CALLBACK_TYPE] = []

    @abstractmethod
    def register(self) -> None:
        """Set up state and handlers. The child has not spoken yet."""

    def start(self) -> None:
        """Begin to send. The child's Home Assistant is there."""

    def attach(self, hosted: HostedIntegration) -> None:
        """Send what the child needs to host one more integration."""

    def grants_changed(self) -> None:
        """Give or take away what the child's grants now call for."""

    def recovered(self) -> None:
        """Finish taking over from a process that crashed."""

    def absence_ended(self) -> None:
        """Note that an integration is back, or is no longer waited for."""

    async def async_take_up(self, hosted: HostedIntegration) -> None:
        """Finish what must be in place before an integration's waiting calls run."""

    def leave(self) -> None:
        """Hand over to the next process. This one has ended, or is asked to."""

    @property
    def is_busy(self) -> bool:
        """Return whether a user would lose something if the process ended now."""
        return False

    async def async_close(self) -> None:
        """Free what served only this process, which has ended."""

    def listen(
        self, event_type: EventType[Any] | str, listener: Callable[[Event[Any]], None]
    ) -> None:
        """Listen to main's bus for as long as the process lasts."""

        @callback
        def in_loop(event: Event[Any]) -> None:
            listener(event)

        self.subscriptions.append(self.hass.bus.async_listen(event_type, in_loop))

    def unsubscribe(self) -> None:
        """Stop listening."""
        while self.subscriptions:
            self.subscriptions.pop()()

    def note_deed(self, integration: str, deed: Deed) -> None:
        """Keep a deed for the panel. If no one is named, it is everyone's here."""
        named = self.integrations.get(integration)
        for each in (named,) if named else self.integrations.values():
            each.activity.deeds.add(deed)

    def answer(self, value: Any) -> Value:
        """Return a dynamic value as the result of a call."""
        return Value(value=self.values.encode(value))

    def storable(self, data: bytes, allowed: Collection[str]) -> dict[str, Any]:
        """Return fields from the child that are fit for one of main's stores."""
        fields = self.values.decode_dict(acceptable(data))
        require_fields(fields, allowed)
        return fields

    def area_name(self, area_id: str | None) -> str:
        """Return the name of an area that one of the child's records is in."""
        area = ar.async_get(self.hass).async_get_area(area_id) if area_id else None
        return area.name if area else ""

    def area_id(self, name: str) -> str | None:
        """Return the area that the child named, made if need be, as it is locally."""
        if not name:
            return None
        registry = ar.async_get(self.hass)
        if area := registry.async_get_area_by_name(name):
            return area.id
        if len(name) > MAX_NAME_CHARS or len(registry.areas) >= MAX_AREAS:
            raise ProtocolError(
                f"A sandbox may add areas with names of {MAX_NAME_CHARS} characters,"
                f" until the home has {MAX_AREAS}"
            )
        return registry.async_get_or_create(name).id


def require_room_for_entry(hass: HomeAssistant, domain: str) -> None:
    """Raise if an integration has all the entries that it may have."""
    if len(hass.config_entries.async_entries(domain)) >= MAX_ENTRIES:
        raise ProtocolError(f"{domain} has {MAX_ENTRIES} entries already")


def require_size(name: str, size: int, limit: int) -> None:
    """Raise if something that main would keep is too large."""
    if size > limit:
        raise ProtocolError(f"{name} is over {limit} bytes")


def require_fields(fields: dict[str, Any], allowed: Collection[str]) -> None:
    """Raise unless the child may write these, and Home Assistant can save them."""
    if unknown := fields.keys() - allowed:
        raise ProtocolError(f"A sandbox may not write {sorted(map(str, unknown))}")
    require_storable(fields)


def require_storable(fields: dict[str, Any]) -> None:
    """Raise unless Home Assistant can save these. One that it cannot ruins the file."""
    with suppress(TypeError):
        json_bytes([*fields.values()])
        return
    for name, value in fields.items():
        try:
            json_bytes(value)
        except TypeError as err:
            raise ProtocolError(f"The value of {name} cannot be stored: {err}") from err
