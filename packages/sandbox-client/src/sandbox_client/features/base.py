"""What every feature has in common."""

from abc import ABC, abstractmethod
import threading
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message

from sandbox_protocol.messages.channel_pb2 import Value

if TYPE_CHECKING:
    from . import Features


class Feature(ABC):
    """The child's half of one thing that crosses."""

    def __init__(self, features: Features) -> None:
        """Keep what all features use."""
        self.features = features
        self.hass = features.hass
        self.channel = features.channel
        self.values = features.channel.codec.values

    @abstractmethod
    def register(self) -> None:
        """Set up state, handlers and seams. Nothing has loaded yet."""

    async def async_start(self) -> None:  # noqa: B027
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
