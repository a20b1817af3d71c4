"""Requests without a server. aiohttp makes one only from a connection."""

import asyncio
from collections.abc import Callable
from typing import Any

from aiohttp import EMPTY_PAYLOAD, HttpVersion11, StreamReader, web, web_fileresponse
from aiohttp.abc import AbstractStreamWriter
from aiohttp.http import RawRequestMessage
from homeassistant.components.http.server import HomeAssistantRequest
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.web import http_pb2 as pb


def read_files_in_chunks() -> None:
    """Keep aiohttp from handing a file to a socket, as there is none."""
    vars(web_fileresponse)["NOSENDFILE"] = True


class Connection(asyncio.Transport):
    """What a request, its body and a WebSocket use of a protocol and its transport."""

    connected = True
    ssl_context = sockname = None
    max_field_size = 8190
    max_headers = 128
    _timeout_ceil_threshold = 5

    def __init__(self, remote: str) -> None:
        """Start with room for the body."""
        self.peername = (remote, 0)
        super().__init__({"peername": self.peername})
        self.transport = self
        self.has_room = asyncio.Event()
        self.has_room.set()
        self._is_closing = False
        self._parser: Any = None
        self._on_data: Callable[[], None] | None = None
        self._unsent = bytearray()
        self._changed = asyncio.Event()

    def is_closing(self) -> bool:
        """Return whether nothing more can be written."""
        return self._is_closing

    def close(self) -> None:
        """End the connection, after what has been written."""
        self._is_closing = True
        self.note_change()

    abort = close

    def lose(self) -> None:
        """Note that the client has gone. A WebSocket then has no more to receive."""
        self._unsent.clear()
        self.close()
        if self._parser:
            self._parser.feed_eof()

    @property
    def _reading_paused(self) -> bool:
        return not self.has_room.is_set()

    def pause_reading(self) -> None:
        """Hold back what the client sends."""
        self.has_room.clear()

    def resume_reading(self, resume_parser: bool = True) -> None:
        """Let it come."""
        self.has_room.set()

    def set_parser(
        self, parser: Any, data_received_cb: Callable[[], None] | None = None
    ) -> None:
        """Take a WebSocket's parser."""
        self._parser, self._on_data = parser, data_received_cb

    def keep_alive(self, value: bool) -> None:
        """Do nothing: there is no next request."""

    async def async_receive(self, data: bytes) -> None:
        """Give a WebSocket its client's bytes, and wait until it has room for more."""
        if self._parser and not self._is_closing:
            if self._on_data:
                self._on_data()
            self._parser.feed_data(data)
            await self.has_room.wait()

    def write(self, data: bytes | bytearray | memoryview) -> None:
        """Keep a WebSocket's bytes until main asks for them."""
        self._unsent += data
        self.note_change()

    async def async_next(self) -> bytes:
        """Return the next of those bytes, and nothing at the end."""
        while not (self._unsent or self._is_closing):
            await self._changed.wait()
        data = bytes(self._unsent[:CHUNK_BYTES])
        del self._unsent[:CHUNK_BYTES]
        self.note_change()
        return data

    @property
    def _paused(self) -> bool:
        return len(self._unsent) > CHUNK_BYTES

    async def _drain_helper(self) -> None:
        while self._paused:
            await self._changed.wait()

    def note_change(self) -> None:
        """Have the reader and the writers of what is unsent look again."""
        self._changed.set()
        self._changed.clear()


def make_request(
    message: pb.Request, connection: Connection, writer: AbstractStreamWriter
) -> web.Request:
    """Return a request whose body is still to be fed."""
    loop = asyncio.get_running_loop()
    protocol: Any = connection
    task: Any = asyncio.current_task()
    target = message.target.decode(errors="surrogateescape")
    path, _, query = target.partition("?")
    raw = tuple((each.name, each.value) for each in message.headers)
    headers = CIMultiDict(
        (name.decode(errors="surrogateescape"), value.decode(errors="surrogateescape"))
        for name, value in raw
    )
    head = RawRequestMessage(
        method=message.method,
        path=target,
        version=HttpVersion11,
        headers=CIMultiDictProxy(headers),
        raw_headers=raw,
        should_close=False,
        compression=None,
        upgrade="upgrade" in headers.get("Connection", "").lower(),
        chunked=False,
        url=URL.build(path=path, query_string=query, encoded=True),
    )
    return HomeAssistantRequest(
        head,
        StreamReader(protocol, CHUNK_BYTES, loop=loop)
        if message.source
        else EMPTY_PAYLOAD,
        protocol,
        writer,
        task,
        loop,
        client_max_size=message.max_body_bytes,
        scheme=message.scheme or None,
        remote=message.remote,
    )


def set_match(
    request: web.Request, match: web.UrlMappingMatchInfo, app: web.Application
) -> None:
    """Give a request its route and its application."""
    match.add_app(app)
    request._match_info = match
