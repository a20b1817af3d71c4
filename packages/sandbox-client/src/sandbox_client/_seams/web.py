"""Requests without a server. aiohttp makes one only from a connection."""

import asyncio
from typing import Any

from aiohttp import EMPTY_PAYLOAD, HttpVersion11, StreamReader, web, web_fileresponse
from aiohttp.abc import AbstractStreamWriter
from aiohttp.http import RawRequestMessage
from homeassistant.components.http.server import HomeAssistantRequest
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from sandbox_protocol.limits import HTTP_CHUNK_BYTES
from sandbox_protocol.messages import http_pb2 as pb


def read_files_in_chunks() -> None:
    """Keep aiohttp from handing a file to a socket, as there is none."""
    vars(web_fileresponse)["NOSENDFILE"] = True


class Connection(asyncio.Transport):
    """What a request and its body use of aiohttp's protocol, and of its transport."""

    connected = True
    ssl_context = sockname = None
    max_field_size = 8190
    max_headers = 128

    def __init__(self, remote: str) -> None:
        """Start with room for the body."""
        self.peername = (remote, 0)
        super().__init__({"peername": self.peername})
        self.transport = self
        self.has_room = asyncio.Event()
        self.has_room.set()

    def is_closing(self) -> bool:
        """Say no: a handler is cancelled when its client goes."""
        return False

    def pause_reading(self) -> None:
        """Hold the body back."""
        self.has_room.clear()

    def resume_reading(self, resume_parser: bool = True) -> None:
        """Let the body come."""
        self.has_room.set()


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
        StreamReader(protocol, HTTP_CHUNK_BYTES, loop=loop)
        if message.has_body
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
