"""Passes the changes of a child's timers to main's subscribers."""

from typing import TYPE_CHECKING

from homeassistant.helpers import entity_registry as er

from sandbox_protocol.messages.entities_pb2 import AddEntity
from sandbox_protocol.messages.timers_pb2 import TimerChanged

from .._seams.entities import SubscribableTimers
from .base import Feature
from .proxy import ProxyEntity

if TYPE_CHECKING:
    from ..bridge import SandboxBridge


class TimerListProxy(SubscribableTimers, ProxyEntity):
    """The part of a timer list's proxy that has subscribers."""

    def __init__(
        self, bridge: SandboxBridge, request: AddEntity, row: er.RegistryEntry | None
    ) -> None:
        """Start without subscribers."""
        SubscribableTimers.__init__(self)
        ProxyEntity.__init__(self, bridge, request, row)


class TimerMirror(Feature):
    """Main's half of timer subscriptions."""

    def register(self) -> None:
        """Take the child's changes."""
        self.channel.on_push(TimerChanged, self._on_changed)

    def _on_changed(self, message: TimerChanged) -> None:
        proxy = self.bridge.entities.get(message.handle)
        if isinstance(proxy, TimerListProxy):
            proxy.async_deliver(self.values.decode(message.event))
