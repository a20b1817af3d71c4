"""A Plex server with one film, and no account."""

from aiohttp import web
from tests.support.lan import DEVICES, serving

ADDRESS = {"host": DEVICES, "port": 32400, "ssl": False, "verify_ssl": False}
POSTER = b"The poster"

_FILM = (
    '<Video type="movie" ratingKey="7" key="/library/metadata/7" title="Sintel"'
    ' thumb="/poster" year="2010" librarySectionID="1" playQueueItemID="1"/>'
)
_SECTIONS = (
    '<Directory type="movie" key="1" title="Films" uuid="films"/>'
    '<Directory type="artist" key="2" title="Music" uuid="music"/>'
)
_CONTENTS = {
    "/library/metadata/7": _FILM,
    "/library/sections": _SECTIONS,
    "/library/sections/1/all": _FILM,
    "/playQueues": _FILM,
}
# What any of its answers says of itself.
_ATTRIBUTES = (
    'friendlyName="Attic" machineIdentifier="attic" version="1.40" playQueueID="1"'
    ' playQueueSelectedItemID="1" playQueueSelectedItemOffset="0"'
    ' playQueueTotalCount="1"'
)


async def _answer(request):
    if request.path == "/poster":
        return web.Response(body=POSTER, content_type="image/jpeg")
    if request.path.endswith("/notifications"):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for _ in socket:
            pass
        return socket
    content = _CONTENTS.get(request.path, "")
    text = f"<MediaContainer {_ATTRIBUTES}>{content}</MediaContainer>"
    return web.Response(text=text, content_type="text/xml")


def plex_server():
    return serving(ADDRESS["port"], _answer)
