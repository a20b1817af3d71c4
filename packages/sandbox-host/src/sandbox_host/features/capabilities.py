"""Takes a child's word on which integration uses a capability that is off."""

from sandbox_protocol.messages.capabilities_pb2 import Missed

from .base import Feature


class MissCollector(Feature):
    """Adds each to its integration's repair issue."""

    def register(self) -> None:
        """Take the child's reports."""
        self.channel.on_push(Missed, self._on_missed)

    def _on_missed(self, message: Missed) -> None:
        gaps = self.bridge.own_integration(message.integration).gaps
        if message.capability in self.bridge.off:
            gaps.async_miss(message.capability)
