"""Answers the HTTP requests that main passes down, as aiohttp's server would."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from http import HTTPStatus
import logging
from typing import Any, NoReturn
import zlib

from aiohttp import web
from aiohttp.abc import AbstractStreamWriter
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.helpers.http import KEY_AUTHENTICATED, current_request
from multidict import CIMultiDict

from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.web import http_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components import web as seam
from ..base import CapabilityOffError, Feature
from ..lifecycle.core import CoreFollower, context_from
from ..reporting.gaps import GapReporter
from .routes import KEY_CONTEXT, Routes
from .users import user_from

_LOGGER = logging.getLogger(__name__)


type _RunWebhook = Callable[
    [pb.Request, web.Request], Awaitable[tuple[web.Request, web.StreamResponse]]
]


def _no_webhooks(*_: object) -> NoReturn:
    raise CapabilityOffError("webhooks")


class HttpServer(Feature):
    """Runs each request's handler, and holds its response until main asks for it."""

    gaps = needs(GapReporter)
    # The server takes its port from `hass.config`, which this one fills.
    core = needs(CoreFollower)

    def register(self) -> None:
        """Put the server where the real one would be."""
        self._open: dict[int, ExitStack] = {}
        self.run_webhook: _RunWebhook = _no_webhooks
        self.hass.http = self.routes = Routes(self.gaps)
        seam.read_files_in_chunks()
        self.channel.on_call(pb.Request, self._async_request)
        self.channel.on_push(pb.EndRequest, self._on_end)

    async def _async_request(self, message: pb.Request) -> pb.Response:
        writer, connection = _Writer(), seam.Connection(message.remote)
        task = self.hass.async_create_background_task(
            self._async_serve(message, connection, writer), "sandbox HTTP request"
        )
        ending = self._open[message.id] = ExitStack()
        ending.callback(connection.lose)
        ending.callback(lambda: writer.is_finished or task.cancel())
        source = ending.enter_context(self.streams.source(writer.async_next))
        body = await writer.async_next()
        if writer.head.status == HTTPStatus.SWITCHING_PROTOCOLS:
            head, streams = writer.head, self.streams
            head.source = ending.enter_context(streams.source(connection.async_next))
            head.sink = ending.enter_context(streams.sink(connection.async_receive))
            return head
        writer.head.body, writer.head.source = body, source if writer.has_more else 0
        return writer.head

    def _on_end(self, message: pb.EndRequest) -> None:
        if ending := self._open.pop(message.id, None):
            ending.close()

    async def _async_serve(
        self, message: pb.Request, connection: seam.Connection, writer: _Writer
    ) -> None:
        feeding = None
        try:
            request = seam.make_request(message, connection, writer)
            if message.source:
                feeding = asyncio.create_task(
                    self._async_feed(message.source, request, connection)
                )
            await self._async_respond(message, request)
        except asyncio.CancelledError:
            writer.fail(ConnectionError("The handler was cancelled"))
            raise
        except Exception as err:
            # Main logs an error that takes the place of a response.
            if writer.has_begun:
                _LOGGER.exception("Error handling request")
            writer.fail(err)
        finally:
            connection.close()
            if feeding:
                feeding.cancel()

    async def _async_respond(self, message: pb.Request, request: web.Request) -> None:
        app = self.hass.http.app
        match: Any = await app.router.resolve(request)
        seam.set_match(request, match, app)
        request[KEY_AUTHENTICATED] = message.HasField("user")
        if message.HasField("user"):
            request[KEY_HASS_USER] = user_from(self.hass, message.user)
            request[KEY_CONTEXT] = context_from(message.user.context)
        current_request.set(request)
        if message.HasField("webhook_id"):
            request, response = await self.run_webhook(message, request)
        else:
            try:
                response = await match.handler(request)
            except web.HTTPException as err:
                response = err
        await response.prepare(request)
        await response.write_eof()

    async def _async_feed(
        self, source: int, request: web.Request, connection: seam.Connection
    ) -> None:
        try:
            async for data in self.streams.async_read(source):
                request.content.feed_data(data)
                await connection.has_room.wait()
        except Exception as err:  # noqa: BLE001
            request.content.set_exception(err)
        else:
            request.content.feed_eof()


class _Writer(AbstractStreamWriter):
    """Cuts a response into chunks, and makes its handler wait until main wants them."""

    def __init__(self) -> None:
        self.has_begun = False
        self.is_finished = False
        self.has_more = True
        """Whether a chunk follows those that main has had."""
        self.head = pb.Response()
        self._chunks: asyncio.Queue[tuple[bytes, bool] | Exception] = asyncio.Queue()
        self._compressor: Any = None

    async def async_next(self) -> bytes:
        if not self.has_more:
            return b""
        chunk = await self._chunks.get()
        self._chunks.task_done()
        if isinstance(chunk, Exception):
            raise chunk
        data, self.has_more = chunk
        return data

    def fail(self, error: Exception) -> None:
        self._chunks.put_nowait(error)

    def _put(self, data: bytes, *, more: bool) -> None:
        self.has_begun, self.is_finished = True, not more
        self._chunks.put_nowait((data, more))

    async def _async_put(self, data: bytes, *, more: bool) -> None:
        self.output_size += len(data)
        for start in range(0, len(data) or int(not more), CHUNK_BYTES):
            await self.drain()
            end = start + CHUNK_BYTES
            self._put(data[start:end], more=more or end < len(data))

    async def write_headers(self, status_line: str, headers: CIMultiDict[str]) -> None:
        _, status, reason = status_line.split(" ", 2)
        self.head = pb.Response(
            status=int(status),
            reason=reason,
            headers=[
                pb.Header(name=name.encode(), value=value.encode())
                for name, value in headers.items()
            ],
        )

    def send_headers(self) -> None:
        if not self.has_begun:
            self._put(b"", more=True)

    async def write(self, chunk: bytes | bytearray | memoryview) -> None:
        data = self._compressor.compress(chunk) if self._compressor else bytes(chunk)
        await self._async_put(data, more=True)

    async def write_eof(self, chunk: bytes = b"") -> None:
        if self._compressor:
            chunk = self._compressor.compress(chunk) + self._compressor.flush()
        await self._async_put(bytes(chunk), more=False)

    async def drain(self) -> None:
        await self._chunks.join()

    def enable_compression(
        self, encoding: str = "deflate", strategy: int | None = None
    ) -> None:
        header = 16 if encoding == "gzip" else 0
        self._compressor = zlib.compressobj(wbits=header + zlib.MAX_WBITS)

    def enable_chunking(self) -> None:
        """Do nothing: main frames the response for its own connection."""
