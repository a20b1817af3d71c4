"""Links from a sandbox, which the frontend opens for a signed-in user."""

from sandbox_protocol import ProtocolError
from sandbox_protocol.text import one_line

# Any other kind, such as `javascript:`, could act as that user.
_HARMLESS = ("http://", "https://", "homeassistant://", "/")


def require_link(url: object) -> str:
    """Return `url` if all that it can do is to show a page."""
    if not isinstance(url, str) or not url.lower().startswith(_HARMLESS):
        raise ProtocolError(f"{one_line(str(url))} is not a link to a web page")
    return url
