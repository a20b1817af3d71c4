"""Takes a child's word on which integration uses a capability that is off."""

from sandbox_protocol.messages.lifecycle.capabilities_pb2 import Missed

from ..base import Feature


class CapabilityUseCollector(Feature):
    """Adds each to its integration's repair issue."""

    def register(self) -> None:
        """Take the child's reports."""
        self.peer.on_push(Missed, self._on_missed)

    def _on_missed(self, message: Missed) -> None:
        gaps = self.integrations[message.integration].gaps
        if message.capability in self.peer.off:
            gaps.async_miss(message.capability)
