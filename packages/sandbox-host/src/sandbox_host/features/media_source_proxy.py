"""The media source on main that stands for one in a child."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from homeassistant.components import media_source
from homeassistant.components.media_player import (
    BrowseError,
    BrowseMedia,
    SearchMedia,
    SearchMediaQuery,
)
from homeassistant.components.media_source import (
    BrowseMediaSource,
    MediaSource,
    MediaSourceItem,
    PlayMedia,
    Unresolvable,
)

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages import media_sources_pb2 as pb
from sandbox_protocol.tables.media import (
    allow_media_classes,
    items_in,
    restore_source_items,
)

from ..errors import SandboxUnavailableError
from .media_urls import drop_foreign_thumbnails, fault_of

if TYPE_CHECKING:
    from ..bridge import SandboxBridge
    from ..stand_in import StandIn


class SourceProxy(MediaSource):
    """Passes each use to whichever process hosts the integration."""

    def __init__(self, stand_in: StandIn, name: str) -> None:
        """Take the name to show until the real source has told its own."""
        self.name = name
        super().__init__(stand_in.domain)
        self._stand_in = stand_in

    async def async_open(self) -> None:
        """Have the real source made, if its process runs. This starts none."""
        if bridge := self._stand_in.running_bridge:
            with suppress(SandboxUnavailableError):
                name = await bridge.async_ask(pb.OpenSource(domain=self.domain))
                self.name = str(name)

    async def async_browse_media(self, item: MediaSourceItem) -> BrowseMediaSource:
        """Return an item with its children."""
        answer: BrowseMediaSource = await self._async_look(
            pb.USE_BROWSE, item, BrowseMedia
        )
        return answer

    async def async_search_media(
        self, item: MediaSourceItem, query: SearchMediaQuery
    ) -> SearchMedia:
        """Return what a search within an item finds."""
        answer: SearchMedia = await self._async_look(
            pb.USE_SEARCH, item, SearchMedia, query
        )
        return answer

    async def async_resolve_media(self, item: MediaSourceItem) -> PlayMedia:
        """Return an item's URL, if main may pass it on. There is never a path."""
        try:
            bridge, answer = await self._async_use(pb.USE_RESOLVE, item)
        except SandboxUnavailableError as err:
            raise Unresolvable(str(err)) from err
        match answer:
            case [str() as url, str() | None as mime_type]:
                if fault := fault_of(bridge, self._stand_in, url):
                    self._stand_in.gaps.async_add("media URL", fault)
                    raise Unresolvable(f"A sandbox may not offer media {fault}")
                return PlayMedia(url, mime_type)  # type: ignore[arg-type]
        raise ProtocolError(f"{self.domain} resolved media to no URL")

    async def async_get_media_image(
        self, item: MediaSourceItem
    ) -> media_source.MediaImage | None:
        """Return one picture of an item. Only 2026.12 and later ask for one."""
        match (await self._async_use(pb.USE_IMAGE, item))[1]:
            case None:
                return None
            case (bytes() as content, str() as mime_type):
                return media_source.MediaImage(content, mime_type)
        raise ProtocolError(f"{self.domain} answered with no picture")

    async def _async_look(
        self,
        use: pb.Use.ValueType,
        item: MediaSourceItem,
        kind: type,
        query: SearchMediaQuery | None = None,
    ) -> Any:
        try:
            bridge, answer = await self._async_use(use, item, query)
        except SandboxUnavailableError as err:
            raise BrowseError(str(err)) from err
        if not isinstance(answer, kind) or not all(
            isinstance(each, BrowseMedia) for each in items_in(answer)
        ):
            raise ProtocolError(f"{self.domain} answered with no {kind.__name__}")
        drop_foreign_thumbnails(bridge, self._stand_in, answer)
        restore_source_items(answer)
        return answer

    async def _async_use(
        self,
        use: pb.Use.ValueType,
        item: MediaSourceItem,
        query: SearchMediaQuery | None = None,
    ) -> tuple[SandboxBridge, Any]:
        bridge = await self._stand_in.async_serving_bridge()
        codec = bridge.channel.codec
        allow_media_classes(codec)
        request = pb.UseSource(
            domain=self.domain,
            use=use,
            identifier=item.identifier,
            target_media_player=item.target_media_player,
            query=codec.values.encode(query),
        )
        return bridge, await bridge.payloads.async_fetch(request)
