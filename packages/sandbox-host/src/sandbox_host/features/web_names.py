"""Whose a URL or a command is, going by its name.

Main's components register theirs whenever they are first needed, so a name that is
free now may still be another's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
import re
from typing import TYPE_CHECKING, Self

from homeassistant.const import BASE_PLATFORMS

if TYPE_CHECKING:
    from ..stand_in import StandIn

ANY = "{}"

# The frontend loads scripts from these, whether or not main serves them yet.
_RESERVED = frozenset(
    {".well-known", "frontend_es5", "frontend_latest", "hacsfiles", "local", "static"}
)
# These have names such as `camera_proxy`.
_PREFIXES = tuple(f"{domain}_" for domain in (*BASE_PLATFORMS, "hassio"))
# Integrations put their own names under these, as in `/auth/plex/callback`.
_SHARED = frozenset({"auth", "config"})

# The first part of each view's path, and the domain whose entities it serves.
PICTURE_VIEWS = {
    "camera_proxy": "camera",
    "camera_proxy_stream": "camera",
    "image_proxy": "image",
    "image_proxy_stream": "image",
    "media_player_proxy": "media_player",
}

_PLACEHOLDER = re.compile(r"\{[_a-zA-Z]\w*\}")
_WITH_REGEX = re.compile(r"\{\w+:")


def is_foreign(stand_in: StandIn, parts: Sequence[str]) -> bool:
    """Return whether a name, split at its slashes, is in another's namespace."""
    first = parts[0].replace("-", "_")
    if first in _RESERVED or parts[0] in _RESERVED:
        return True
    if stand_in.has_namespace:
        domain = stand_in.domain
        if first == domain or (first in _SHARED and domain in parts[1:2]):
            return False
        if first.startswith(f"{domain}_"):
            return stand_in.is_domain(first)
    return stand_in.is_domain(first) or first.startswith(_PREFIXES)


@dataclass(frozen=True, slots=True)
class Shape:
    """The paths that a route may match, without any regular expression of its own.

    One from a child could stall main's event loop, so the child does the exact match.
    """

    segments: tuple[str, ...]
    """Each is literal, or has one `ANY` in it."""
    has_tail: bool
    """Whether a slash and anything at all follow."""

    @classmethod
    def of(cls, url: str) -> Self:
        """Return the shape of an absolute URL in aiohttp's notation."""
        if regex := _WITH_REGEX.search(url):
            url = url[: regex.start()].rpartition("/")[0]
        segments = []
        for segment in url.split("/")[1:]:
            first, *rest = _PLACEHOLDER.split(segment)
            segments.append(f"{first}{ANY}{rest[-1]}" if rest else first)
        return cls(tuple(segments), regex is not None)

    @property
    def url(self) -> str:
        """Return the shape in aiohttp's notation."""
        parts = [
            segment.replace(ANY, f"{{part{number}:[^/]+}}")
            for number, segment in enumerate(self.segments)
        ]
        return "/".join(["", *parts, *(["{tail:.*}"] if self.has_tail else [])])

    @property
    def name(self) -> tuple[str, ...]:
        """Return the segments from the one that says whose the route is."""
        return self.segments[1:] if self.segments[:1] == ("api",) else self.segments

    def overlaps(self, other: Shape) -> bool:
        """Return whether some path may match both."""
        short, long = sorted((self, other), key=lambda shape: len(shape.segments))
        if len(short.segments) == len(long.segments):
            fits = short.has_tail == long.has_tail
        else:
            fits = short.has_tail
        return fits and all(
            map(_may_equal, short.segments, long.segments, strict=False)
        )


def _may_equal(one: str, other: str) -> bool:
    if ANY in other:
        one, other = other, one
    start, wild, end = one.partition(ANY)
    if not wild:
        return one == other
    return ANY in other or (other.startswith(start) and other.endswith(end))


def entity_served_at(path: str) -> str | None:
    """Return the id of the entity whose picture a path is for, if any."""
    match path.split("/"):
        case ["", "api", view, entity_id, *_] if view in PICTURE_VIEWS:
            return (
                entity_id if entity_id.startswith(f"{PICTURE_VIEWS[view]}.") else None
            )
    return None
