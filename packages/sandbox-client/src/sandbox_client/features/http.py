"""Answers the HTTP requests that main passes down, as aiohttp's server would."""

import asyncio
import logging
from typing import Any
import zlib

from aiohttp import web
from aiohttp.abc import AbstractStreamWriter
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.helpers.http import KEY_AUTHENTICATED, current_request
from multidict import CIMultiDict

from sandbox_protocol.limits import HTTP_CHUNK_BYTES
from sandbox_protocol.messages import http_pb2 as pb

from .._seams import web as seam
from .base import Feature
from .core import context_from
from .routes import KEY_CONTEXT, Routes
from .users import user_from

_LOGGER = logging.getLogger(__name__)


class HttpServer(Feature):
    """Runs each request's handler, and holds its response until main asks for it."""

    def register(self) -> None:
        """Put the server where the real one would be."""
        self._open: dict[int, tuple[_Writer, asyncio.Task[None]]] = {}
        self.hass.http = self.routes = Routes(self.features)
        seam.read_files_in_chunks()
        self.channel.on_call(pb.Request, self._async_request)
        self.channel.on_call(pb.ReadResponse, self._async_read_response)
        self.channel.on_push(pb.EndRequest, self._on_end)

    async def _async_request(self, message: pb.Request) -> pb.Response:
        writer = _Writer()
        task = self.hass.async_create_background_task(
            self._async_serve(message, writer), "sandbox HTTP request"
        )
        self._open[message.id] = (writer, task)
        return await writer.async_next()

    async def _async_read_response(self, message: pb.ReadResponse) -> pb.Response:
        return await self._open[message.id][0].async_next()

    def _on_end(self, message: pb.EndRequest) -> None:
        if (found := self._open.pop(message.id, None)) and not found[0].is_finished:
            found[1].cancel()

    async def _async_serve(self, message: pb.Request, writer: _Writer) -> None:
        connection = seam.Connection(message.remote)
        feeding = None
        try:
            request = seam.make_request(message, connection, writer)
            if message.has_body:
                feeding = asyncio.create_task(
                    self._async_feed(message.id, request, connection)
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
            request, response = await self.features.webhooks.async_handle(
                message, request
            )
        else:
            try:
                response = await match.handler(request)
            except web.HTTPException as err:
                response = err
        await response.prepare(request)
        await response.write_eof()

    async def _async_feed(
        self, request_id: int, request: web.Request, connection: seam.Connection
    ) -> None:
        ask = pb.ReadRequest(id=request_id)
        try:
            while data := (await self.channel.call(ask, pb.Chunk)).data:
                request.content.feed_data(data)
                await connection.has_room.wait()
        except Exception as err:  # noqa: BLE001
            request.content.set_exception(err)
        else:
            request.content.feed_eof()


class _Writer(AbstractStreamWriter):
    """Cuts a response into parts, and makes its handler wait until main wants them."""

    def __init__(self) -> None:
        self.has_begun = False
        self.is_finished = False
        self._parts: asyncio.Queue[pb.Response | Exception] = asyncio.Queue()
        self._next = pb.Response()
        self._compressor: Any = None

    async def async_next(self) -> pb.Response:
        part = await self._parts.get()
        self._parts.task_done()
        if isinstance(part, Exception):
            raise part
        return part

    def fail(self, error: Exception) -> None:
        self._parts.put_nowait(error)

    def _put(self, body: bytes, *, more: bool) -> None:
        part, self._next = self._next, pb.Response()
        part.body, part.more = body, more
        self.has_begun, self.is_finished = True, not more
        self._parts.put_nowait(part)

    async def _async_put(self, data: bytes, *, more: bool) -> None:
        self.output_size += len(data)
        for start in range(0, len(data) or int(not more), HTTP_CHUNK_BYTES):
            await self.drain()
            end = start + HTTP_CHUNK_BYTES
            self._put(data[start:end], more=more or end < len(data))

    async def write_headers(self, status_line: str, headers: CIMultiDict[str]) -> None:
        _, status, reason = status_line.split(" ", 2)
        self._next = pb.Response(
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
        await self._parts.join()

    def enable_compression(
        self, encoding: str = "deflate", strategy: int | None = None
    ) -> None:
        header = 16 if encoding == "gzip" else 0
        self._compressor = zlib.compressobj(wbits=header + zlib.MAX_WBITS)

    def enable_chunking(self) -> None:
        """Do nothing: main frames the response for its own connection."""
