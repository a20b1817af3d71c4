"""The process at the other end of a channel, as features see it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, overload

from google.protobuf.message import Message
from homeassistant.core import HomeAssistant

from sandbox_protocol import Channel, ChannelClosedError
from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.channel_pb2 import Empty, Value
from sandbox_protocol.outages import Outages

from ..access.authority import Authority
from ..access.guards import LINE, guarded, row_name
from ..model.errors import SandboxUnavailableError
from .contexts import Contexts
from .group import Group
from .pacer import Pacer


class Peer(ABC):
    """Calls one process, and takes its messages through their guards."""

    def __init__(self, hass: HomeAssistant, group: Group, channel: Channel) -> None:
        """Take a channel that is not started yet."""
        self.hass = hass
        self.group = group
        self.authority = Authority(
            hass, lambda: group.settings, lambda: group.placer.domains, group.network
        )
        self.codec = channel.codec
        self.values = channel.codec.values
        self.push = channel.push
        self.contexts = Contexts()
        self.pacer = Pacer(hass, channel)
        self.off = Outages(self._on_off)
        """The capabilities that are off on either side. Their features are false."""
        self.is_stopping = False
        """Whether the process has been asked to stop."""
        self.has_left = False
        """Whether what it served has been handed over to the next process."""
        self.was_used = True
        """Set by each use. Whoever watches for idleness clears it."""
        self._channel = channel
        self._calls = 0
        self._by_name: dict[str, Any] = {}

    @property
    def is_closed(self) -> bool:
        """Return whether the connection has ended."""
        return self._channel.is_closed

    @property
    def is_awaited(self) -> bool:
        """Return whether a call waits for its answer."""
        return bool(self._calls)

    def feature[F](self, kind: type[F]) -> F:
        """Return this process's feature of a class."""
        feature: F = self._by_name[kind.__name__]
        return feature

    def optional_feature(self, class_name: str) -> Any:
        """Return a feature that the caller must not import, since it may be broken.

        While its capability is off, the result is false and any use of it raises.
        """
        return self._by_name[class_name]

    def on_push[M: Message](self, kind: type[M], handler: Callable[[M], None]) -> None:
        """Handle the pushes of one kind that pass their guards."""
        self._channel.on_push(kind, guarded(self.authority, row_name(kind), handler))

    def on_call[M: Message](
        self, kind: type[M], handler: Callable[[M], Awaitable[Message | None]]
    ) -> None:
        """Answer the calls of one kind that pass their guards."""
        self._channel.on_call(kind, guarded(self.authority, row_name(kind), handler))

    def on_line_push(self, handler: Callable[[bytes], None]) -> None:
        """Handle the pushes that come as lines."""
        self._channel.on_line_push(guarded(self.authority, LINE, handler))

    def on_refused(self, action: Callable[[Message | None, Exception], None]) -> None:
        """Be told of each push that a guard or a handler has refused."""
        self._channel.on_refused = action

    def before_reply(self, action: Callable[[], None]) -> None:
        """Push what the child must know by the time that a call of its returns."""
        self._channel.before_reply = action

    @overload
    async def call(self, message: Message | bytes) -> Empty: ...
    @overload
    async def call[R: Message](self, message: Message, result: type[R]) -> R: ...
    async def call(self, message: Any, result: type[Message] = Empty) -> Message:
        """Call the child. If it goes away, raise an error that Home Assistant knows."""
        group = self.group.name
        if self._channel.is_closed:
            raise SandboxUnavailableError(group, "it has ended")
        self._calls += 1
        try:
            return await self._channel.call(message, result)
        except ChannelClosedError as err:
            raise SandboxUnavailableError(group, "it ended during the call") from err
        except Exception as err:
            # Its stop cancels tasks and closes sessions, which is no entry's fault.
            if self.is_stopping:
                raise SandboxUnavailableError(group, "it is stopping") from err
            raise
        finally:
            self._calls -= 1
            self.was_used = True

    async def async_ask(self, message: Message, *, shown: bool = False) -> Any:
        """Call the child, and return the dynamic value that it answers with.

        With `shown`, that is fit for templates and the API, as a response must be.
        """
        answer = await self.call(message, Value)
        return await self.async_decode(answer.value, shown=shown)

    async def async_decode(self, data: bytes, *, shown: bool = False) -> Any:
        """Return the value in an answer. A large one does not hold up the loop."""
        reader = self.values.responses if shown else self.values.exact
        if len(data) > CHUNK_BYTES:
            return await self.hass.async_add_executor_job(reader.decode_any_size, data)
        return reader.decode(data)

    @abstractmethod
    def async_leave(self) -> None:
        """Leave all that the process serves as it is, for the next one."""

    @abstractmethod
    def async_grants_changed(self) -> None:
        """Note that the process has other grants, or one more integration."""

    @abstractmethod
    def async_absence_ended(self) -> None:
        """Note that one of its integrations is back, or is no longer waited for."""

    @abstractmethod
    def _on_off(self, capability: str, cause: str) -> None:
        """Drop the features of a capability that has been turned off."""
