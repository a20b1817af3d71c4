"""Passes HTTP requests to the child, and its responses back.

Each side asks for the next chunk of a body when it has room, so main holds one at a
time. Static paths are served by the child too.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from itertools import count

from aiohttp import StreamReader, hdrs, web
from homeassistant.components.http import KEY_HASS_USER
from homeassistant.exceptions import Unauthorized
from homeassistant.util.aiohttp import MockRequest, MockStreamReader

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.web import http_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.wire.streams import Gathered

from ...model import limits
from ...model.errors import SandboxUnavailableError
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.payloads import PayloadReceiver
from . import http_filter
from .cookies import cookie_headers, cookies_to_set
from .local_files import async_serve_www
from .routes import DATA_OWN_SIGNATURE, Route, claim, owner_of
from .script_consent import has_consent
from .sockets import SocketRelay, require_handshake

_BODILESS = (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)


@dataclass(slots=True)
class _Body:
    """A request's body, and how much of it the child has had."""

    reader: StreamReader | MockStreamReader
    size: int = 0

    async def async_read(self) -> bytes:
        data = await self.reader.read(CHUNK_BYTES)
        self.size += len(data)
        if self.size > limits.MAX_REQUEST_BYTES:
            raise ValueError(f"A request may have {limits.MAX_REQUEST_BYTES} bytes")
        return data


class HttpBridge(Feature):
    """Main's half of the child's views, redirects and static paths."""

    _payloads = needs(PayloadReceiver)

    def register(self) -> None:
        """Take the child's routes."""
        self._routes: list[Route] = []
        self.on_route: list[Callable[[], None]] = []
        """Who is told when the child has gained a route."""
        self.runs_as_script: Callable[[str], bool] = lambda path: False
        """Says whether dashboards load what is at a path."""
        self._ids = count(1)
        self._open: dict[int, ExitStack] = {}
        self.peer.on_push(pb.Route, self._on_route)

    def attach(self, hosted: HostedIntegration) -> None:
        """Serve what the integration writes to `www`."""
        async_serve_www(self.hass, hosted)

    def leave(self) -> None:
        """Leave the routes to the next process."""
        for route in self._routes:
            route.release()

    def _on_route(self, message: pb.Route) -> None:
        hosted = self.integrations[message.integration]
        if (route := claim(self.authority, hosted, message)) and not route.serve:
            route.serve = partial(self.async_serve, hosted)
            self._routes.append(route)
            hosted.presence.async_note_change()
            for listener in self.on_route:
                listener()

    async def async_serve(
        self,
        hosted: HostedIntegration,
        request: web.Request | MockRequest,
        webhook_id: str | None = None,
    ) -> web.StreamResponse:
        """Return the child's response to a request that main has let in."""
        if len(self._open) >= limits.MAX_OPEN_REQUESTS:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE)
        if (
            isinstance(request, web.Request)
            and not has_consent(self.hass, hosted.domain)
            and self.runs_as_script(request.path)
        ):
            return web.Response(status=HTTPStatus.FORBIDDEN)
        message = self._describe(hosted, request, webhook_id)
        ending = self._open[message.id] = ExitStack()
        body = _Body(request.content)
        if isinstance(request, MockRequest) or request.body_exists:
            source = self._payloads.streams.source(body.async_read)
            message.source = ending.enter_context(source)
        response = None
        try:
            response = await self._async_respond(hosted, request, message)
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
            # aiohttp sends the response in the task that it gave this request.
            task, end = asyncio.current_task(), partial(self._end, message.id)
            if task and isinstance(response, SocketRelay):
                task.add_done_callback(lambda _: response.when_delivered(end))
            elif task and isinstance(response, _Relay):
                task.add_done_callback(lambda _: end())
            else:
                end()
        return response

    def owner_of(self, path: str) -> str | None:
        """Return the sandboxed integration that serves a path, if one does."""
        return owner_of(self.hass, path)

    def _describe(
        self,
        hosted: HostedIntegration,
        request: web.Request | MockRequest,
        webhook_id: str | None,
    ) -> pb.Request:
        message = pb.Request(
            id=next(self._ids),
            webhook_id=webhook_id,
            method=request.method,
            remote=request.remote or "",
        )
        signature = None
        if isinstance(request, MockRequest):
            path, query = "/", request.query_string
            message.mock_source = request.mock_source
        else:
            path, query = request.rel_url.raw_path, request.rel_url.raw_query_string
            message.scheme = request.scheme
            message.max_body_bytes = request.client_max_size
            if own_signature := self.hass.data.get(DATA_OWN_SIGNATURE):
                signature = own_signature(hosted, request)
            message.headers.extend(cookie_headers(hosted, request.cookies))
            if user := request.get(KEY_HASS_USER):
                message.user.CopyFrom(
                    http_filter.describe_user(user, self.peer.contexts)
                )
        message.target = http_filter.request_target(self.hass, path, query, signature)
        message.headers.extend(
            http_filter.request_headers(
                self.hass, request.headers, message.HasField("user")
            )
        )
        return message

    async def _async_respond(
        self,
        hosted: HostedIntegration,
        request: web.Request | MockRequest,
        message: pb.Request,
    ) -> web.StreamResponse:
        first = await self.peer.call(message, pb.Response)
        headers = http_filter.response_headers(
            first.headers, may_run_scripts=has_consent(self.hass, hosted.domain)
        )
        if isinstance(request, web.Request):
            for cookie in cookies_to_set(hosted, request.path, first.headers):
                headers.add(hdrs.SET_COOKIE, cookie)
        if first.status == HTTPStatus.SWITCHING_PROTOCOLS:
            streams = self._payloads.streams
            socket = SocketRelay(self.peer, streams, require_handshake(request), first)
            headers.pop(hdrs.CONTENT_LENGTH, None)
            socket.headers.extend(headers)
            return socket
        if not 200 <= first.status < 1000:
            raise ProtocolError(f"{hosted.domain} answered with {first.status}")
        reason = first.reason or None
        body = Gathered(
            f"A response of {hosted.domain}", limits.MAX_WHOLE_RESPONSE_BYTES
        )
        if request.method != hdrs.METH_HEAD and first.status not in _BODILESS:
            rest = self._payloads.streams.async_read(first.source)
            if first.source and not isinstance(request, MockRequest):
                relay = _Relay(status=first.status, reason=reason, headers=headers)
                relay.follow(request, first.body, rest)
                return relay
            # Whoever makes up a request expects the whole response at once.
            headers.pop(hdrs.CONTENT_LENGTH, None)
            await body.async_add(first.body)
            async for data in rest:
                await body.async_add(data)
        return web.Response(
            status=first.status,
            reason=reason,
            headers=headers,
            body=bytes(body) or None,
        )

    def _end(self, request_id: int) -> None:
        self._open.pop(request_id).close()
        self.peer.push(pb.EndRequest(id=request_id))


class _Relay(web.StreamResponse):
    """A response that fetches its body once main's middleware has seen its headers."""

    def follow(
        self, request: web.Request, first: bytes, rest: AsyncIterator[bytes]
    ) -> None:
        self._source = (request, first, rest)

    async def write_eof(self, data: bytes = b"") -> None:
        request, first, rest = self._source
        size = len(first)
        try:
            await self.write(first)
            async for chunk in rest:
                await self.write(chunk)
                size += len(chunk)
            if self.content_length not in (None, size):
                raise ProtocolError("A response is not as long as it said")
        except Exception as err:
            # The client must not take a part for the whole.
            if request.transport:
                request.transport.close()
            raise ConnectionResetError from err
        await super().write_eof()
