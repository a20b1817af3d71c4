"""The URLs that name a transport."""

from typing import Final

from ..errors import UnsupportedUrlError

STDIO: Final = "stdio://"
UNIX: Final = "unix://"

EXTERNAL_SOCKET: Final = "sandbox.sock"
"""The name of an external group's socket, which lies in its private folder."""

LINK_PATH: Final = "/api/sandbox/link"
"""Where on main's own port a client on another machine dials, before its key's id."""

WEB_SCHEMES: Final = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
"""What the user may give as main's address, and what is dialed for each."""


def is_web_url(url: str) -> bool:
    """Return whether a URL is meant as that of main on another machine."""
    return url.strip().partition(":")[0].lower() in WEB_SCHEMES


def socket_path(url: str) -> str | None:
    """Return the path of a `unix://` URL, or None for `stdio://`."""
    if url == STDIO:
        return None
    if url == UNIX:
        problem = "it names no socket"
    elif url.startswith(UNIX):
        return url.removeprefix(UNIX)
    else:
        problem = "no such transport"
    raise UnsupportedUrlError(
        f"Cannot use {url!r}: {problem}. Use {STDIO}, {UNIX}PATH, or Home Assistant's"
        " address, as in ws://HOST:8123"
    )
