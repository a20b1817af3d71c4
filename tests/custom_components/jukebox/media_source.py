"""An item `url:X` resolves to X, and has X as its thumbnail."""

from pathlib import Path

from aiohttp import web
from homeassistant.components.http import HomeAssistantView
from homeassistant.components.media_player import BrowseError, MediaClass, SearchMedia
from homeassistant.components.media_source import (
    BrowseMediaSource,
    MediaImage,
    MediaSource,
    PlayMedia,
    Unresolvable,
)


async def async_get_media_source(hass):
    hass.http.register_view(TrackView)
    return Source("jukebox")


class TrackView(HomeAssistantView):
    url = "/api/jukebox/{name}"
    name = "api:jukebox"

    async def get(self, request, name):
        return web.Response(text=f"track {name}")

    post = get


def track(identifier, thumbnail=None, children=None):
    return BrowseMediaSource(
        domain="jukebox",
        identifier=identifier,
        media_class=MediaClass.TRACK,
        media_content_type="audio/mpeg",
        title=identifier or "All",
        can_play=True,
        can_expand=False,
        thumbnail=thumbnail,
        children=children,
    )


class Source(MediaSource):
    name = "Old records"

    async def async_browse_media(self, item):
        if not item.identifier:
            return track(None, children=[track("a", "/api/jukebox/cover"), track("b")])
        if item.identifier.startswith("url:"):
            return track(None, children=[track("a", item.identifier[4:])])
        raise BrowseError("No such shelf")

    async def async_search_media(self, item, query):
        return SearchMedia(result=[track(query.search_query)])

    async def async_resolve_media(self, item):
        if item.identifier.startswith("url:"):
            return PlayMedia(item.identifier[4:], "audio/mpeg")
        if item.identifier == "file":
            return PlayMedia("/api/jukebox/file", "audio/mpeg", path=Path(__file__))
        if item.identifier == "lost":
            raise Unresolvable("No such track")
        return PlayMedia(f"/api/jukebox/{item.identifier}", "audio/mpeg")

    async def async_get_media_image(self, item):
        return MediaImage(b"cover", "image/png") if item.identifier == "a" else None
