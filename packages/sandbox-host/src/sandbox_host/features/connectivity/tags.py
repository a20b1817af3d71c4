"""Scans the tags that a child's readers have seen."""

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import entity_registry as er

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.connectivity.tags_pb2 import ScanTag
from sandbox_protocol.tables.grants import Kind

from ...model.errors import CallRefusedError
from ...model.limits import MAX_NAME_CHARS, MAX_TAGS
from ..activity import Deed
from ..base import Feature, require_size
from ..lifecycle.core import loaded_component

_TAG = "tag"
_EVENT = "tag_scanned"


class TagScanner(Feature):
    """A scan sets off the user's automations, so it takes the grant for its event."""

    def register(self) -> None:
        """Take the child's scans."""
        self.peer.on_call(ScanTag, self._async_scan)

    async def _async_scan(self, scan: ScanTag) -> None:
        hass, tag_id, device_id = self.hass, scan.tag_id, scan.device_id or None
        self.authority.require_device(device_id)
        require_size("A tag's id", len(tag_id), MAX_NAME_CHARS)
        if not self.authority.allows(Kind.FIRE, _EVENT):
            self.authority.ask(scan.integration, Kind.FIRE, _EVENT)
            raise CallRefusedError(scan.integration, "async_scan_tag")
        if _TAG not in hass.config.components:
            raise HomeAssistantError("tag component has not been set up.")
        is_new = not er.async_get(hass).async_get_entity_id(_TAG, _TAG, tag_id)
        if is_new and hass.states.async_entity_ids_count(_TAG) >= MAX_TAGS:
            raise ProtocolError(f"A sandbox may add tags until the home has {MAX_TAGS}")
        self.note_deed(scan.integration, Deed.now("fired", _EVENT))
        context = self.peer.contexts.adopt(scan.context)
        await loaded_component(hass, _TAG).async_scan_tag(
            hass, tag_id, device_id, context
        )
