"""What every feature has in common."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
import threading
from typing import Any

from google.protobuf.message import Message
from homeassistant.core import Event, HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.loader import Integration

from sandbox_protocol import Channel
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.lifecycle.core_pb2 import Start
from sandbox_protocol.ordering import Dependent
from sandbox_protocol.outages import Outages, explain
from sandbox_protocol.wire.streams import Streams


class CapabilityOffError(HomeAssistantError):
    """A release of Home Assistant has changed what a capability needs."""

    def __init__(self, capability: str) -> None:
        """Say so, and what mends it."""
        super().__init__(explain(capability))


@dataclass(frozen=True, slots=True)
class FeatureContext:
    """All that a feature knows, besides the features that it `needs`."""

    hass: HomeAssistant
    channel: Channel
    streams: Streams
    start: Start
    """What main has said of the group, such as its folders."""
    owns_process: bool
    """Whether logging, imports and the like are this child's to change."""
    off: Outages
    """The capabilities that are off on either side."""
    hosted: set[str] = field(default_factory=set)
    """The domains of the integrations that main has placed here."""
    before_states: list[Callable[[Event[Any]], None]] = field(default_factory=list)
    """Who may have to tell main something ahead of a change of state."""
    before_events: list[Callable[[Event[Any]], None]] = field(default_factory=list)
    """Likewise for any event. Listeners would take time while they have nothing."""
    before_imports: list[Callable[[Integration], Awaitable[None]]] = field(
        default_factory=list
    )
    """Each prepares what an integration's code expects to find when it is imported."""
    before_steps: list[Callable[[Any], Awaitable[Any]]] = field(default_factory=list)
    """Each returns a flow step's input, as its kind of discovery would give it."""
    before_entries: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Each prepares what an entry expects to find as it is migrated or set up."""


class Feature(Dependent):
    """The child's half of one thing that crosses."""

    def __init__(self, context: FeatureContext) -> None:
        """Keep what all features use."""
        self.context = context
        self.hass = context.hass
        self.channel = context.channel
        self.streams = context.streams
        self.values = context.channel.codec.values

    def register(self) -> None:
        """Set up state, handlers and seams. Nothing has loaded yet."""

    async def async_start(self) -> None:
        """Do what needs the registries."""

    async def async_ask(self, message: Message) -> Any:
        """Call main, and return the dynamic value that it answers with."""
        return self.values.decode((await self.channel.call(message, Value)).value)

    def answer(self, value: Any) -> Value:
        """Return a dynamic value as the result of a call."""
        return Value(value=self.values.encode(value, lenient=True))

    def push_from_any_thread(self, message: Message) -> None:
        """Push a message. In the loop, the reply to what caused it comes after it."""
        if threading.get_ident() == self.hass.loop_thread_id:
            self.channel.push(message)
        else:
            self.hass.loop.call_soon_threadsafe(self.channel.push, message)
