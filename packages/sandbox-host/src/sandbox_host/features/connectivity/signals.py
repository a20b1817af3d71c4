"""A child's infrared and radio emitters and receivers, for consumers on main."""

from collections.abc import Callable
from functools import partial
import logging
from typing import Any

from homeassistant.core import CALLBACK_TYPE, Context, callback, split_entity_id

from sandbox_protocol.messages.connectivity import signals_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.signals import SIGNAL_DOMAINS, SignalDomain, bands_in

from ..base import Feature
from ..entities.proxy import ProxyEntity, ProxyIndex

_LOGGER = logging.getLogger(__name__)


class SignalProxy(ProxyEntity):
    """The part of a proxy that emits or receives. Its base class says which."""

    _sender: Context | None = None
    # They outlast a process, as the proxy does.
    _subscribers: frozenset[Callable[[Any], None]] = frozenset()

    @property
    def signal_domain(self) -> SignalDomain:
        """Return the domain's row."""
        return SIGNAL_DOMAINS[split_entity_id(self.entity_id)[0]]

    @callback
    def async_set_context(self, context: Context) -> None:
        """Keep the context for the command that follows."""
        super().async_set_context(context)
        self._sender = context

    async def async_send_command_internal(self, command: Any) -> None:
        """Send a command, and have the state show when."""
        await self._async_emit(command, is_recorded=True)

    async def async_send_command(self, command: Any) -> None:
        """Send a command."""
        await self._async_emit(command, is_recorded=False)

    async def _async_emit(self, command: Any, *, is_recorded: bool) -> None:
        signal = self.signal_domain.from_command(command)
        context, self._sender = self._sender, None
        if self.must_wait:
            await self.async_wait_for_process()
        self.async_note_action()
        await self.peer.call(
            pb.Emit(
                handle=self.handle,
                signal=signal,
                context=self.peer.contexts.hand_down(context) if context else None,
                is_recorded=is_recorded,
            )
        )

    @callback
    def async_subscribe_received_signal(
        self, signal_callback: Callable[[Any], None]
    ) -> CALLBACK_TYPE:
        """Pass on each signal, until the result is called."""
        self._subscribers |= {signal_callback}
        return partial(self._unsubscribe, signal_callback)

    def _unsubscribe(self, signal_callback: Callable[[Any], None]) -> None:
        self._subscribers -= {signal_callback}

    @callback
    def async_deliver(self, signal: pb.Signal) -> None:
        """Give a signal to the subscribers."""
        if not self._subscribers:
            return
        received = self.signal_domain.to_received(signal)
        for subscriber in self._subscribers:
            try:
                subscriber(received)
            except Exception:
                _LOGGER.exception("A subscriber of %s has failed", self.entity_id)


class RadioProxy(SignalProxy):
    """A radio also has bands."""

    @property
    def supported_frequency_ranges(self) -> list[tuple[int, int]]:
        """Return them well formed, since one bad radio would break the list of all."""
        return bands_in(self.mirrored.value.get("supported_frequency_ranges"))


class SignalMirror(Feature):
    """Main's half of a child's receivers."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's signals."""
        self.peer.on_push(pb.Received, self._on_received)

    def _on_received(self, message: pb.Received) -> None:
        proxy = self._proxies.get(message.handle)
        if isinstance(proxy, SignalProxy):
            proxy.async_deliver(message.signal)
            self.peer.pacer.note(message.ByteSize())
