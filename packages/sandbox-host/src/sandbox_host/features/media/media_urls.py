"""Which of a child's media URLs main may pass on.

Main signs a URL that points at itself, and the frontend loads such a thumbnail with
the user's token. A player may open any other kind, a file or a command included.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from homeassistant.helpers.network import is_hass_url
from yarl import URL

from sandbox_protocol.tables.media import items_in

from ..entities.proxy import ProxyIndex
from ..hosted import HostedIntegration
from ..peer import Peer
from ..web.web_names import entity_served_at
from . import stream_sources

if TYPE_CHECKING:
    from ..web.http import HttpBridge

_SCHEMES = frozenset({*stream_sources.SCHEMES, "mms", "mmsh", "rtp", "srt", "udp"})

# Pictures that say nothing about the home, or that anyone may load.
_PUBLIC = ("/api/brands/", "/local/", "/static/")


async def async_fault_of(peer: Peer, hosted: HostedIntegration, url: str) -> str | None:
    """Return why a URL is refused, if it is. The words hold none of its secrets."""
    try:
        parsed = URL(url, encoded=True)
        is_mains = not parsed.scheme or is_hass_url(peer.hass, url)
    except ValueError:
        return "that is no URL"
    if not url.isprintable() or url[:1] == " ":
        return "that is no URL"
    if not is_mains:
        if parsed.scheme not in _SCHEMES:
            return f"with the scheme {parsed.scheme:.20}"
        if not peer.authority.has_network:
            return "elsewhere, without network"
        if not parsed.absolute:
            return "without a host"
        return await async_fault_of_place(peer, hosted, url)
    if url.startswith("//"):
        return "that is no URL"
    return _fault_on_main(peer, hosted, parsed.path)


async def async_fault_of_place(
    peer: Peer, hosted: HostedIntegration, url: str
) -> str | None:
    """Return why main may not go where a full URL leads, for an integration."""
    try:
        is_harmless = not _fault_on_main(peer, hosted, URL(url, encoded=True).path)
        if is_harmless and is_hass_url(peer.hass, url):
            return None
    except ValueError:
        is_harmless = False
    return await peer.authority.async_fault_of_url(
        hosted.domain, url, is_harmless_on_main=is_harmless
    )


def _fault_on_main(peer: Peer, hosted: HostedIntegration, path: str) -> str | None:
    if not is_plain(path):
        return "that is no URL"
    http: HttpBridge = peer.optional_feature("HttpBridge")
    entity = peer.feature(ProxyIndex).named(entity_served_at(path))
    owner = entity.integration if entity else http and http.owner_of(path)
    # A player shows the library of another integration in its process, as Cast does.
    if (owner and peer.authority.hosts(owner)) or path.startswith(_PUBLIC):
        return None
    return f"at {'/'.join(path.split('/')[:3]):.100}"


def is_plain(path: str) -> bool:
    """Return whether a decoded path is absolute, and leads where it seems to."""
    return path[:1] == "/" and "\\" not in path and ".." not in path.split("/")


async def async_drop_foreign_thumbnails(
    peer: Peer, hosted: HostedIntegration, answer: Any, shown: Collection[str] = ()
) -> None:
    """Take the refused thumbnails out of an answer, but for those that main showed."""
    for item in items_in(answer):
        url = getattr(item, "thumbnail", None)
        if not isinstance(url, str) or url in shown or _is_only_shown(url):
            continue
        if fault := await async_fault_of(peer, hosted, url):
            hosted.gaps.async_add("thumbnail", fault)
            item.thumbnail = None


def _is_only_shown(url: str) -> bool:
    """Return whether the frontend would just make an image of it, with no token."""
    return url.startswith("data:image/") or not (url[:1] == "/" or ":" in url)
