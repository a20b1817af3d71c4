"""Passes HTTP requests to the child, and its responses back.

Each side asks for the next chunk of a body when it has room, so main holds one at a
time. It opens no file for a child: static paths are served by the child too.
"""

import asyncio
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from itertools import count
from typing import TYPE_CHECKING

from aiohttp import StreamReader, hdrs, web
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.exceptions import Unauthorized
from homeassistant.util.aiohttp import MockRequest, MockStreamReader

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import HTTP_CHUNK_BYTES
from sandbox_protocol.messages import http_pb2 as pb

from .. import limits
from ..errors import SandboxUnavailableError
from . import http_filter
from .base import Feature
from .routes import Route, claim, owner_of

if TYPE_CHECKING:
    from ..bridge import SandboxBridge
    from ..stand_in import StandIn

_BODILESS = (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)


@dataclass(slots=True)
class _Body:
    """A request's body, and how much of it the child has had."""

    reader: StreamReader | MockStreamReader
    size: int = 0


class HttpBridge(Feature):
    """Main's half of the child's views, redirects and static paths."""

    def register(self) -> None:
        """Take the child's routes."""
        self._routes: list[Route] = []
        self._ids = count(1)
        self._open: dict[int, _Body] = {}
        self.channel.on_push(pb.Route, self._on_route)
        self.channel.on_call(pb.ReadRequest, self._async_read_request)

    def leave(self) -> None:
        """Leave the routes to the next process."""
        for route in self._routes:
            route.release()

    def _on_route(self, message: pb.Route) -> None:
        stand_in = self.bridge.own_integration(message.integration)
        if (route := claim(self.hass, stand_in, message)) and not route.serve:
            route.serve = partial(self.async_serve, stand_in)
            self._routes.append(route)
            stand_in.presence.async_note_change()

    async def async_serve(
        self,
        stand_in: StandIn,
        request: web.Request | MockRequest,
        webhook_id: str | None = None,
    ) -> web.StreamResponse:
        """Return the child's response to a request that main has let in."""
        if len(self._open) >= limits.MAX_OPEN_REQUESTS:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        message = self._describe(request, webhook_id)
        body = self._open[message.id] = _Body(request.content)
        response = None
        try:
            response = await self._async_respond(stand_in, request, message)
        except SandboxUnavailableError:
            response = web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        except Unauthorized:
            # Raised, it would count as a failed login, and get the client banned.
            response = web.Response(status=HTTPStatus.UNAUTHORIZED)
        except Exception:
            if body.size <= limits.MAX_REQUEST_BYTES:
                raise
            response = web.Response(status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        finally:
            if isinstance(response, _Relay) and (task := asyncio.current_task()):
                # aiohttp sends the response in the task that it gave this request.
                task.add_done_callback(lambda _: self._end(message.id))
            else:
                self._end(message.id)
        return response

    def owner_of(self, path: str) -> str | None:
        """Return the sandboxed integration that serves a path, if one does."""
        return owner_of(self.hass, path)

    def _describe(
        self, request: web.Request | MockRequest, webhook_id: str | None
    ) -> pb.Request:
        message = pb.Request(
            id=next(self._ids),
            webhook_id=webhook_id,
            method=request.method,
            remote=request.remote or "",
        )
        if isinstance(request, MockRequest):
            path, query = "/", request.query_string
            message.mock_source = request.mock_source
            message.has_body = True
        else:
            path, query = request.rel_url.raw_path, request.rel_url.raw_query_string
            message.scheme = request.scheme
            message.max_body_bytes = request.client_max_size
            message.has_body = request.body_exists
            if user := request.get(KEY_HASS_USER):
                message.user.CopyFrom(
                    http_filter.describe_user(user, self.bridge.contexts)
                )
        message.target = http_filter.request_target(self.hass, path, query)
        message.headers.extend(
            http_filter.request_headers(
                self.hass, request.headers, message.HasField("user")
            )
        )
        return message

    async def _async_respond(
        self, stand_in: StandIn, request: web.Request | MockRequest, message: pb.Request
    ) -> web.StreamResponse:
        first = part = await self.bridge.call(message, pb.Response)
        if first.status == HTTPStatus.SWITCHING_PROTOCOLS:
            path = message.target.partition(b"?")[0].decode(errors="replace")
            name = "a webhook" if message.HasField("webhook_id") else path
            stand_in.gaps.async_add("WebSocket server at", name)
            return web.Response(status=HTTPStatus.NOT_IMPLEMENTED)
        if not 200 <= first.status < 1000:
            raise ProtocolError(f"{stand_in.domain} answered with {first.status}")
        headers = http_filter.response_headers(first.headers)
        reason = first.reason or None
        body = bytearray()
        if request.method != hdrs.METH_HEAD and first.status not in _BODILESS:
            if first.more and not isinstance(request, MockRequest):
                relay = _Relay(status=first.status, reason=reason, headers=headers)
                relay.follow(self.bridge, request, message.id, first)
                return relay
            # Whoever makes up a request expects the whole response at once.
            headers.pop(hdrs.CONTENT_LENGTH, None)
            body += first.body
            while part.more:
                if len(body) > limits.MAX_WHOLE_RESPONSE_BYTES:
                    raise ProtocolError(f"A response of {stand_in.domain} is too large")
                part = await self.bridge.call(
                    pb.ReadResponse(id=message.id), pb.Response
                )
                body += part.body
        return web.Response(
            status=first.status,
            reason=reason,
            headers=headers,
            body=bytes(body) or None,
        )

    def _end(self, request_id: int) -> None:
        del self._open[request_id]
        self.channel.push(pb.EndRequest(id=request_id))

    async def _async_read_request(self, message: pb.ReadRequest) -> pb.Chunk:
        if (body := self._open.get(message.id)) is None:
            raise ConnectionError("The request is over")
        data = await body.reader.read(HTTP_CHUNK_BYTES)
        body.size += len(data)
        if body.size > limits.MAX_REQUEST_BYTES:
            raise ValueError(f"A request may have {limits.MAX_REQUEST_BYTES} bytes")
        return pb.Chunk(data=data)


class _Relay(web.StreamResponse):
    """A response that fetches its body once main's middleware has seen its headers."""

    def follow(
        self,
        bridge: SandboxBridge,
        request: web.Request,
        request_id: int,
        first: pb.Response,
    ) -> None:
        self._source = (bridge, request, request_id, first)

    async def write_eof(self, data: bytes = b"") -> None:
        bridge, request, request_id, part = self._source
        size = 0
        try:
            while True:
                await self.write(part.body)
                size += len(part.body)
                if not part.more:
                    break
                part = await bridge.call(pb.ReadResponse(id=request_id), pb.Response)
            if self.content_length not in (None, size):
                raise ProtocolError("A response is not as long as it said")
        except Exception as err:
            # The client must not take a part for the whole.
            if request.transport:
                request.transport.close()
            raise ConnectionResetError from err
        await super().write_eof()
