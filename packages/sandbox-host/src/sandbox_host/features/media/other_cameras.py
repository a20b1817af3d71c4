"""Gives a child the stream sources and the pictures of the cameras that are granted."""

from types import ModuleType

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.media import other_cameras_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...access.network.resolver import resolver_of
from ...access.network.targets import Location
from ...model.const import DOMAIN
from ...model.limits import MAX_PICTURES_UNDER_WAY
from ..base import Feature
from ..lifecycle.payloads import PayloadReceiver
from ..lifecycle.set_up_searches import SetUpSearches


class CameraLender(Feature):
    """Main's half of the use of other integrations' cameras."""

    _payloads = needs(PayloadReceiver)
    _searches = needs(SetUpSearches)

    def register(self) -> None:
        """Take the child's calls."""
        self._under_way = 0
        self.peer.on_call(pb.GetSource, self._async_get_source)
        self.peer.on_call(pb.GetPicture, self._async_get_picture)

    async def _async_admit(self, message: pb.GetSource | pb.GetPicture) -> ModuleType:
        """Return `camera`, or raise in words that do not tell whether one exists."""
        entity_id = message.entity_id
        if not (
            entity_id.startswith("camera.")
            and "camera" in self.hass.config.components
            and self.authority.may_use_entity(Kind.CAMERAS, entity_id)
        ):
            self._searches.ask(message.integration, Kind.CAMERAS, entity_id)
            raise HomeAssistantError(
                translation_domain=DOMAIN,
                translation_key="camera_refused",
                translation_placeholders={
                    "integration": message.integration,
                    "entity_id": one_line(entity_id),
                },
            )
        return await async_import_module(self.hass, "homeassistant.components.camera")

    async def _async_get_source(self, message: pb.GetSource) -> Value:
        camera = await self._async_admit(message)
        source = await camera.async_get_stream_source(self.hass, message.entity_id)
        if source and await self._async_is_out_of_reach(str(source)):
            gaps = self.integrations[message.integration].gaps
            gaps.async_add("stream source", "on Home Assistant's machine alone")
            return self.answer(None)
        return self.answer(source and str(source))

    async def _async_is_out_of_reach(self, source: str) -> bool:
        """Return whether a source would lead elsewhere from the child's machine."""
        if (far := self.group.network.far) is None:
            return False
        try:
            host = Location.parse(source).host
        except ValueError:
            return False
        mains = resolver_of(self.hass)
        zones = {e: await mains.async_zone(e) for e in await mains.async_resolve(host)}
        return bool(far.inner_addresses(zones))

    async def _async_get_picture(self, message: pb.GetPicture) -> Value:
        camera = await self._async_admit(message)
        if self._under_way >= MAX_PICTURES_UNDER_WAY:
            raise TimeoutError("Too many pictures are under way")
        size = {
            e: getattr(message, e) for e in ("width", "height") if getattr(message, e)
        }
        self._under_way += 1
        try:
            image = await camera.async_get_image(self.hass, message.entity_id, **size)
            await self._payloads.streams.async_write(message.sink, image.content)
        finally:
            self._under_way -= 1
        return self.answer(str(image.content_type))
