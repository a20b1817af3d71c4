"""Passes the changes of a child's timers to main's subscribers."""

from homeassistant.helpers import entity_registry as er

from sandbox_protocol.messages.entities.entities_pb2 import AddEntity
from sandbox_protocol.messages.entities.timers_pb2 import TimerChanged
from sandbox_protocol.ordering import needs

from ...ha.entities import SubscribableTimers
from ..base import Feature
from ..peer import Peer
from .proxy import ProxyEntity, ProxyIndex


class TimerListProxy(SubscribableTimers, ProxyEntity):
    """The part of a timer list's proxy that has subscribers."""

    def __init__(
        self, peer: Peer, request: AddEntity, row: er.RegistryEntry | None
    ) -> None:
        """Start without subscribers."""
        SubscribableTimers.__init__(self)
        ProxyEntity.__init__(self, peer, request, row)


class TimerMirror(Feature):
    """Main's half of timer subscriptions."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's changes."""
        self.peer.on_push(TimerChanged, self._on_changed)

    def _on_changed(self, message: TimerChanged) -> None:
        proxy = self._proxies.get(message.handle)
        if isinstance(proxy, TimerListProxy):
            proxy.async_deliver(self.values.decode(message.event))
