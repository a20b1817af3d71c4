"""Which of a child's media URLs main may pass on.

Main signs a URL that points at itself, and the frontend loads such a thumbnail with
the user's token. A player may open any other kind, a file or a command included.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from homeassistant.helpers.network import is_hass_url
from yarl import URL

from sandbox_protocol.tables.media import items_in

from .. import stream_sources
from .base import has_network
from .web_names import entity_served_at

if TYPE_CHECKING:
    from ..bridge import SandboxBridge
    from ..stand_in import StandIn

_SCHEMES = frozenset({*stream_sources.SCHEMES, "mms", "mmsh", "rtp", "srt", "udp"})

# Pictures that say nothing about the home, or that anyone may load.
_PUBLIC = ("/api/brands/", "/local/", "/static/")


def fault_of(bridge: SandboxBridge, stand_in: StandIn, url: str) -> str | None:
    """Return why a URL is refused, if it is. The words hold none of its secrets."""
    try:
        parsed = URL(url, encoded=True)
        is_mains = not parsed.scheme or is_hass_url(bridge.hass, url)
    except ValueError:
        return "that is no URL"
    if not url.isprintable() or url[:1] == " ":
        return "that is no URL"
    if not is_mains:
        if parsed.scheme not in _SCHEMES:
            return f"with the scheme {parsed.scheme:.20}"
        if not has_network(bridge):
            return "elsewhere, without network"
        return None if parsed.absolute else "without a host"
    path = parsed.path
    if not is_plain(path) or url.startswith("//"):
        return "that is no URL"
    entity = bridge.entities.named(entity_served_at(path))
    owner = entity.integration if entity else bridge.http and bridge.http.owner_of(path)
    if owner == stand_in.domain or path.startswith(_PUBLIC):
        return None
    return f"at {'/'.join(path.split('/')[:3]):.100}"


def is_plain(path: str) -> bool:
    """Return whether a decoded path is absolute, and leads where it seems to."""
    return path[:1] == "/" and "\\" not in path and ".." not in path.split("/")


def drop_foreign_thumbnails(
    bridge: SandboxBridge, stand_in: StandIn, answer: Any, shown: Collection[str] = ()
) -> None:
    """Take the refused thumbnails out of an answer, but for those that main showed."""
    for item in items_in(answer):
        url = getattr(item, "thumbnail", None)
        if not isinstance(url, str) or url in shown or _is_only_shown(url):
            continue
        if fault := fault_of(bridge, stand_in, url):
            stand_in.gaps.async_add("thumbnail", fault)
            item.thumbnail = None


def _is_only_shown(url: str) -> bool:
    """Return whether the frontend would just make an image of it, with no token."""
    return url.startswith("data:image/") or not (url[:1] == "/" or ":" in url)
