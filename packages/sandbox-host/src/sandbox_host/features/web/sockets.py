"""Relays a view that is a WebSocket.

Main passes bytes both ways, and the child's aiohttp speaks the protocol. So options,
extensions and close codes are the view's own, and main never holds a whole message.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from aiohttp import WSCloseCode, WSMsgType, hdrs, web

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.web import http_pb2 as pb
from sandbox_protocol.wire.streams import Streams

from ...ha.components.sockets import read_upgraded
from ...model.limits import SOCKET_LINGER_SECONDS
from ..peer import Peer

_GOING_AWAY = bytes([0x80 | WSMsgType.CLOSE, 2]) + WSCloseCode.GOING_AWAY.to_bytes(2)
# What stands in place of a short length, and how many bytes the real one has.
_LONG_LENGTHS = {126: 2, 127: 8}


class Frames:
    """Follows a server's frames, to know where a close frame can go."""

    def __init__(self) -> None:
        """Start before the first frame."""
        self._header = bytearray()
        self._left = 0
        self._has_closed = False

    @property
    def may_close(self) -> bool:
        """Return whether the last frame is whole, and none was a close frame."""
        return not (self._header or self._left or self._has_closed)

    def feed(self, data: bytes) -> None:
        """Take the next bytes."""
        header, at = self._header, self._left
        while at < len(data):
            header.append(data[at])
            at += 1
            if len(header) < 2:
                continue
            length = header[1] & 0x7F
            if len(header) == 2 + _LONG_LENGTHS.get(length, 0):
                self._has_closed |= header[0] & 0x0F == WSMsgType.CLOSE
                at += int.from_bytes(header[2:]) if header[2:] else length
                header.clear()
        self._left = at - len(data)


def require_handshake(request: object) -> web.Request:
    """Return a request that asks for a WebSocket. No other may be switched."""
    if isinstance(request, web.Request) and not request.body_exists:
        offered = request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, "").split(",")
        socket = web.WebSocketResponse(protocols=[each.strip() for each in offered])
        if socket.can_prepare(request):
            return request
    raise ProtocolError("Only a request for a WebSocket may switch protocols")


class SocketRelay(web.StreamResponse):
    """The response to a handshake. Its body is the rest of the connection."""

    def __init__(
        self, peer: Peer, streams: Streams, request: web.Request, head: pb.Response
    ) -> None:
        """Prepare to relay, once main's middleware has seen the headers."""
        super().__init__(status=HTTPStatus.SWITCHING_PROTOCOLS)
        self.headers.update({hdrs.UPGRADE: "websocket", hdrs.CONNECTION: "upgrade"})
        self.force_close()
        self._peer = peer
        self._streams = streams
        self._head = head
        self._reader = read_upgraded(request)
        self._forwarding: asyncio.Task[None] | None = None

    async def write_eof(self, data: bytes = b"") -> None:
        """Relay until the client, the view or the process ends."""
        peer, frames = self._peer, Frames()
        self._forwarding = peer.hass.async_create_background_task(
            self._async_forward(), "sandbox WebSocket"
        )
        # However the child fails, the connection just ends.
        with suppress(Exception):
            async for chunk in self._streams.async_read(self._head.source):
                if len(chunk) > CHUNK_BYTES:
                    break
                frames.feed(chunk)
                await self.write(chunk)
        self._forwarding.cancel()
        if (peer.is_closed or peer.is_stopping) and frames.may_close:
            await self.write(_GOING_AWAY)
        await super().write_eof()

    def when_delivered(self, end: Callable[[], None]) -> None:
        """Call `end` once the view has had what its client sent before it left."""
        if (task := self._forwarding) is None:
            end()
            return
        timer = self._peer.hass.loop.call_later(SOCKET_LINGER_SECONDS, task.cancel)
        task.add_done_callback(lambda _: timer.cancel())
        task.add_done_callback(lambda _: end())

    async def _async_forward(self) -> None:
        with suppress(Exception):
            async for data in self._reader.iter_chunked(CHUNK_BYTES):
                await self._streams.async_write(self._head.sink, data)
