"""The bytes of a connection that has switched protocols.

aiohttp gives them only to a parser, and documents none but its own for WebSockets.
"""

import asyncio
from typing import Any

from aiohttp import StreamReader, web

from sandbox_protocol.limits import CHUNK_BYTES


class _Unparsed:
    def __init__(self, reader: StreamReader) -> None:
        self._reader = reader

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self._reader.feed_data(data)
        return False, b""

    def feed_eof(self) -> None:
        self._reader.feed_eof()


def read_upgraded(request: web.Request) -> StreamReader:
    """Return all that the client sends from now on. It waits while that is unread.

    Call this in the handler. After it, aiohttp takes the switch for declined.
    """
    protocol: Any = request.protocol
    reader = StreamReader(protocol, CHUNK_BYTES, loop=asyncio.get_running_loop())
    protocol.set_parser(_Unparsed(reader))
    protocol.keep_alive(False)
    return reader
