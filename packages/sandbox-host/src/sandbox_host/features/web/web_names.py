"""The paths that a route may match, and those at which main serves pictures."""

from dataclasses import dataclass
import re
from typing import Self
from urllib.parse import unquote

ANY = "{}"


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


def path_on_main(url: object) -> str | None:
    """Return the decoded path of a URL that a browser is sure to ask main for."""
    if not isinstance(url, str):
        return None
    path = unquote(re.split(r"[?#]", url)[0])
    is_plain = (
        path[:1] == "/"
        and (url + path).isprintable()
        and "\\" not in path
        and {"", ".", ".."}.isdisjoint(path[1:].split("/"))
    )
    return path if is_plain else None


def is_named_for(segment: str, domain: str) -> bool:
    """Return whether a part of a path is a domain, as `Acme-Hub-card.js` is."""
    return f"{re.sub(r'[-.]', '_', segment.lower())}_".startswith(f"{domain}_")


def entity_served_at(path: str) -> str | None:
    """Return the id of the entity whose picture a path is for, if any."""
    match path.split("/"):
        case ["", "api", view, entity_id, *_] if view in PICTURE_VIEWS:
            return (
                entity_id if entity_id.startswith(f"{PICTURE_VIEWS[view]}.") else None
            )
    return None
