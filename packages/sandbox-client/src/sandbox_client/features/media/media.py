"""The child's `media_source`, whose sources are all main's.

Home Assistant's own functions run here, so a content filter does too. Nothing in
this file imports them before an integration has.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from homeassistant.helpers.translation import async_load_integrations

from sandbox_protocol.messages.media import media_pb2 as pb, media_sources_pb2 as uses
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.media import (
    PACKAGE,
    allow_media_classes,
    restore_source_items,
)

from ...ha.components.media import open_sources
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..storage.files import FileReceiver

_DOMAIN = "media_source"


class MediaBorrower(Feature):
    """Asks main for media, which answers for what its own calls have named."""

    files = needs(FileReceiver)
    gaps = needs(GapReporter)

    def register(self) -> None:
        """Take the place of the component's table of sources."""
        open_sources(self.hass, _Source(self, _DOMAIN), self)
        self.channel.on_push(pb.MediaLoaded, self._on_loaded)

    def _on_loaded(self, _: pb.MediaLoaded) -> None:
        hass = self.hass
        hass.config.components.add(_DOMAIN)
        # For the title of the list of sources, and the words of errors.
        hass.async_create_task(async_load_integrations(hass, {_DOMAIN}))

    async def async_get_platform(self, domain: str) -> _Source:
        """Return a source. Main says so when it is used, if it has no such one."""
        return _Source(self, domain)

    async def async_get_platforms(self) -> dict[str, _Source]:
        """Return all of main's sources."""
        names = await self.async_ask(pb.ListSources(integration=self._prepare()))
        return {domain: _Source(self, domain, name) for domain, name in names.items()}

    async def async_use(
        self, use: uses.Use.ValueType, item: Any, query: Any = None
    ) -> Any:
        """Return main's answer about a `MediaSourceItem`."""
        request = pb.UseMedia(
            integration=self._prepare(),
            use=use,
            media_id=item.media_source_id,
            target_media_player=item.target_media_player,
            query=self.values.encode(query),
        )
        return await self.async_ask(request)

    def _prepare(self) -> str:
        """Get ready for a request, and return the integration that makes it."""
        allow_media_classes(self.channel.codec)
        return self.gaps.blame() or ""


@dataclass(frozen=True, slots=True)
class _Source:
    """Has the methods of a `MediaSource`."""

    borrower: MediaBorrower
    domain: str
    name: str = ""

    async def async_browse_media(self, item: Any) -> Any:
        answer = await self.borrower.async_use(uses.USE_BROWSE, item)
        restore_source_items(answer)
        return answer

    async def async_search_media(self, item: Any, query: Any) -> Any:
        answer = await self.borrower.async_use(uses.USE_SEARCH, item, query)
        restore_source_items(answer)
        return answer

    async def async_resolve_media(self, item: Any) -> Any:
        answer = await self.borrower.async_use(uses.USE_RESOLVE, item)
        url, mime_type, is_file, copy = answer
        if is_file and not copy:
            return _uncopied_media(self.borrower.gaps)(url, mime_type)
        path = Path(self.borrower.files.folder, *copy) if copy else None
        return resolve_name(PACKAGE).PlayMedia(url, mime_type, path=path)

    async def async_get_media_image(self, item: Any) -> Any:
        image = await self.borrower.async_use(uses.USE_IMAGE, item)
        return image and resolve_name(PACKAGE).MediaImage(*image)


@cache
def _uncopied_media(gaps: GapReporter) -> Any:
    """Return the class of media that is a file on main only."""

    def missing(_: object) -> None:
        gaps.report("opening the file of", "main's media", gaps.blame())

    members = {"path": property(missing, lambda self, value: None)}
    return type("PlayMedia", (resolve_name(PACKAGE).PlayMedia,), members)
