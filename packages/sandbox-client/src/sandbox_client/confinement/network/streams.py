"""Keeps what Python sends on a connected socket out of the keeper.

The filter cannot see whether a `sendmsg` names an address, so the keeper makes every
one. asyncio uses that call to write several buffers, which `writev` does as well.
"""

from collections.abc import Buffer, Iterable
import os
import socket
from typing import Any

_sendmsg = socket.socket.sendmsg


def spare_the_keeper() -> None:
    """Have this process use `sendmsg` only where no other call will do."""
    socket.socket.sendmsg = _send_buffers  # type: ignore[method-assign,assignment]


def _send_buffers(
    self: socket.socket,
    buffers: Iterable[Buffer],
    ancillary: Any = (),
    flags: int = 0,
    address: Any = None,
    /,
) -> int:
    if ancillary or address is not None:
        return _sendmsg(self, buffers, ancillary, flags, address)
    if flags or self.gettimeout():
        return self.send(b"".join(buffers), flags)
    return os.writev(self.fileno(), list(buffers))
