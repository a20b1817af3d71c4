"""The child's `tag`: main keeps the tags, and fires the event of each scan."""

from homeassistant.core import Context

from sandbox_protocol.messages.connectivity.tags_pb2 import ScanTag
from sandbox_protocol.ordering import needs

from ...ha.components.objects import open_tags
from ..base import Feature
from ..lifecycle.core import context_to
from ..reporting.gaps import GapReporter


class TagScanner(Feature):
    """Takes the place of `async_scan_tag`."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Be there when an integration imports the component."""
        open_tags(self.hass, self._async_scan)

    async def _async_scan(
        self, tag_id: str, device_id: str | None, context: Context | None = None
    ) -> None:
        await self.channel.call(
            ScanTag(
                integration=self.gaps.beneficiary(),
                tag_id=tag_id,
                device_id=device_id or "",
                context=context_to(context or Context()),
            )
        )
