"""Takes a child's word on what does not cross."""

from sandbox_protocol.messages.reporting.gaps_pb2 import Gap
from sandbox_protocol.text import one_line

from ..base import Feature


class GapCollector(Feature):
    """Adds each gap to its integration's repair issue."""

    def register(self) -> None:
        """Take the child's reports."""
        self.peer.on_push(Gap, self._on_gap)

    def _on_gap(self, message: Gap) -> None:
        gaps = self.integrations[message.integration].gaps
        gaps.async_add(one_line(message.kind, 40), one_line(message.name))
