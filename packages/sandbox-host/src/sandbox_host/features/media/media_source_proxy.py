"""The media source on main that stands for one in a child."""

from contextlib import suppress
from typing import Any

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
from sandbox_protocol.messages.media import media_sources_pb2 as pb
from sandbox_protocol.tables.media import (
    allow_media_classes,
    items_in,
    restore_source_items,
)

from ...model.errors import SandboxUnavailableError
from ..hosted import HostedIntegration
from ..lifecycle.payloads import PayloadReceiver
from ..peer import Peer
from .media_urls import async_drop_foreign_thumbnails, async_fault_of


class SourceProxy(MediaSource):
    """Passes each use to whichever process hosts the integration."""

    def __init__(self, hosted: HostedIntegration, name: str) -> None:
        """Take the name to show until the real source has told its own."""
        self.name = name
        super().__init__(hosted.domain)
        self._hosted = hosted

    async def async_open(self) -> None:
        """Have the real source made, if its process runs. This starts none."""
        if peer := self._hosted.running_peer:
            with suppress(SandboxUnavailableError):
                name = await peer.async_ask(pb.OpenSource(domain=self.domain))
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
            peer, answer = await self._async_use(pb.USE_RESOLVE, item)
        except SandboxUnavailableError as err:
            raise Unresolvable(str(err)) from err
        match answer:
            case [str() as url, str() | None as mime_type]:
                if fault := await async_fault_of(peer, self._hosted, url):
                    self._hosted.gaps.async_add("media URL", fault)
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
            peer, answer = await self._async_use(use, item, query)
        except SandboxUnavailableError as err:
            raise BrowseError(str(err)) from err
        if not isinstance(answer, kind) or not all(
            isinstance(each, BrowseMedia) for each in items_in(answer)
        ):
            raise ProtocolError(f"{self.domain} answered with no {kind.__name__}")
        await async_drop_foreign_thumbnails(peer, self._hosted, answer)
        restore_source_items(answer)
        return answer

    async def _async_use(
        self,
        use: pb.Use.ValueType,
        item: MediaSourceItem,
        query: SearchMediaQuery | None = None,
    ) -> tuple[Peer, Any]:
        peer = await self._hosted.async_serving_peer()
        codec = peer.codec
        allow_media_classes(codec)
        request = pb.UseSource(
            domain=self.domain,
            use=use,
            identifier=item.identifier,
            target_media_player=item.target_media_player,
            query=codec.values.encode(query),
        )
        return peer, await peer.feature(PayloadReceiver).async_fetch(request)
