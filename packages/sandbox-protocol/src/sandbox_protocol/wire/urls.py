"""The URLs that name a transport."""

from typing import Final

from ..errors import UnsupportedUrlError

STDIO: Final = "stdio://"
UNIX: Final = "unix://"

EXTERNAL_SOCKET: Final = "sandbox.sock"
"""The name of an external group's socket, which lies in its private folder."""


def socket_path(url: str) -> str | None:
    """Return the path of a `unix://` URL, or None for `stdio://`."""
    if url == STDIO:
        return None
    if url == UNIX:
        problem = "it names no socket"
    elif url.startswith(UNIX):
        return url.removeprefix(UNIX)
    elif url.startswith(("ws://", "wss://")):
        problem = "WebSocket URLs are reserved and not supported"
    else:
        problem = "no such transport"
    raise UnsupportedUrlError(
        f"Cannot use {url!r}: {problem}. Use {STDIO} or {UNIX}PATH"
    )
