"""The classes of media, which a side imports only once it has media to handle."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any, Final

from ..wire.codec import Codec

PACKAGE: Final = "homeassistant.components.media_source"
_PLAYER: Final = "homeassistant.components.media_player"

BROWSE_ERROR: Final = f"{_PLAYER}.errors:BrowseError"
UNRESOLVABLE: Final = f"{PACKAGE}:Unresolvable"

_CLASSES: Final = (
    f"{_PLAYER}:BrowseMedia",
    f"{_PLAYER}:MediaClass",
    f"{_PLAYER}:MediaType",
    f"{_PLAYER}:SearchMedia",
    f"{_PLAYER}:SearchMediaQuery",
)
_ERRORS: Final = (
    BROWSE_ERROR,
    UNRESOLVABLE,
    f"{_PLAYER}.errors:SearchError",
    f"{PACKAGE}:MediaSourceError",
)


def own_hls_root(domain: str) -> str:
    """Return where the streams that run in an integration's child are served.

    Players know HLS by `/api/hls/`. Main's own URLs go on with hexadecimal digits.
    """
    return f"/api/hls/_{domain}/"


def allow_media_classes(codec: Codec) -> None:
    """Let media and its errors keep their class. `PACKAGE` must be imported."""
    codec.values.allow(*map(resolve_name, _CLASSES))
    codec.errors.allow(*map(resolve_name, _ERRORS))


def items_in(answer: Any) -> Iterator[Any]:
    """Return every `BrowseMedia` in the answer to browsing or to a search."""
    pending = list(getattr(answer, "result", [answer]))
    while pending:
        yield (item := pending.pop())
        pending.extend(getattr(item, "children", None) or ())


def restore_source_items(answer: Any) -> None:
    """Make each item of a source a `BrowseMediaSource` again, as its id tells."""
    package = resolve_name(PACKAGE)
    for item in items_in(answer):
        match = package.URI_SCHEME_REGEX.match(item.media_content_id)
        if match and match["domain"]:
            item.__class__ = package.BrowseMediaSource
            item.domain, item.identifier = match["domain"], match["identifier"]
