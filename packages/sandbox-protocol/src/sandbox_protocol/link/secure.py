"""TLS 1.3 inside a WebSocket, with a key that both ends already have.

Only a peer that has the key can finish the handshake, so that proves who both are. The
handshake also agrees on fresh keys, so a key that is stolen later opens no recording.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
import ssl
from typing import Protocol, Self

from ..errors import ChannelClosedError, HandshakeError, ProtocolError
from ..limits import MAX_HANDSHAKE_BYTES, MESSAGES_PER_TURN, PACKET_BYTES
from ..wire.framing import FrameReader, frame

# The WebSocket's URL has already said which key is meant.
_IDENTITY = "sandbox"

type _Wait = Callable[[], Awaitable[None]]


class Carrier(Protocol):
    """Either end of an aiohttp WebSocket."""

    async def send_bytes(self, data: bytes, /) -> None:
        """Send one message."""

    async def receive_bytes(self) -> bytes:
        """Return the next message. Any other kind, such as the end, is a TypeError."""


class Connection(Protocol):
    """Frames to and from a peer that has proved who it is."""

    heard: int
    """Grows whenever anything arrives, even a part of a frame."""

    async def async_send(self, payload: bytes) -> None:
        """Send one frame, no faster than the network takes it."""

    async def async_receive(self) -> bytes:
        """Return the next frame, or raise `ChannelClosedError`."""


class SecureConnection:
    """A `Connection` over a carrier, which its owner closes."""

    def __init__(self, carrier: Carrier, context: ssl.SSLContext) -> None:
        """Use `async_dial` or `async_accept` instead."""
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        self.heard = 0
        self._carrier = carrier
        self._in, self._out = ssl.MemoryBIO(), ssl.MemoryBIO()
        is_main = context.protocol is ssl.PROTOCOL_TLS_SERVER
        self._tls = context.wrap_bio(self._in, self._out, server_side=is_main)
        self._reader = FrameReader()
        self._frames: deque[bytes] = deque()
        self._steps = 0

    @classmethod
    async def async_dial(cls, carrier: Carrier, key: bytes) -> Self:
        """Return the client's end, or raise `HandshakeError` if main lacks the key."""
        # A peer without the key could offer a certificate instead. This context
        # requires one to be valid, and trusts none.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.set_psk_client_callback(lambda hint: (_IDENTITY, key))
        return await cls(carrier, context).async_shake_hands()

    @classmethod
    async def async_accept(
        cls, carrier: Carrier, key: bytes, penalty: _Wait | None = None
    ) -> Self:
        """Return main's end, or raise `HandshakeError` if the client lacks the key.

        Such a client is told so only after the `penalty`.
        """
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.num_tickets = 0
        context.set_psk_server_callback(lambda identity: key)
        return await cls(carrier, context).async_shake_hands(penalty)

    async def async_shake_hands(self, penalty: _Wait | None = None) -> Self:
        """Return this connection, once the peer has proved that it has the key."""
        try:
            while not _succeeds(self._tls.do_handshake):
                await self._async_flush()
                await self._async_fill()
                if self.heard > MAX_HANDSHAKE_BYTES:
                    raise HandshakeError("The peer's handshake is too long")
        except ssl.SSLError as err:
            if penalty:
                await penalty()
            # The alert tells the peer that it was no fault of the network's.
            await self._async_flush()
            raise HandshakeError("The two ends do not have the same key") from err
        await self._async_flush()
        return self

    async def async_send(self, payload: bytes) -> None:
        """Send one frame, no faster than the network takes it."""
        try:
            self._tls.write(frame(payload))
        except ssl.SSLError as err:
            raise ChannelClosedError("The connection is broken") from err
        await self._async_flush()

    async def async_receive(self) -> bytes:
        """Return the next frame, or raise `ChannelClosedError`."""
        await self._async_give_way()
        while not self._frames:
            if not (self._in.pending or self._tls.pending()):
                await self._async_fill()
            try:
                data = self._tls.read(PACKET_BYTES)
            except ssl.SSLWantReadError:
                continue
            except ssl.SSLError as err:
                raise ChannelClosedError("Data was changed on its way") from err
            if not data:
                raise ProtocolError("The peer has ended its encryption")
            self._frames.extend(self._reader.feed(data))
        return self._frames.popleft()

    async def _async_flush(self) -> None:
        try:
            while self._out.pending:
                await self._carrier.send_bytes(self._out.read(PACKET_BYTES))
        except OSError as err:
            raise ChannelClosedError("The connection was lost") from err

    async def _async_give_way(self) -> None:
        """Let the loop turn now and then. One read can bring thousands of frames."""
        self._steps += 1
        if not self._steps % MESSAGES_PER_TURN:
            await asyncio.sleep(0)

    async def _async_fill(self) -> None:
        await self._async_give_way()
        try:
            self.heard += self._in.write(await self._carrier.receive_bytes())
        except (OSError, TypeError) as err:
            raise ChannelClosedError("The connection was lost") from err


def _succeeds(step: Callable[[], None]) -> bool:
    try:
        step()
    except ssl.SSLWantReadError:
        return False
    return True
