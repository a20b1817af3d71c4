"""Messages and file contents on one socket, on which the two sides take turns."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
import socket
import struct

from google.protobuf.message import DecodeError, Message

from ..errors import ChannelClosedError, ProtocolError
from ..limits import (
    CHUNK_BYTES,
    FOLDER_SILENCE_SECONDS,
    MAX_FOLDER_MESSAGE_BYTES,
    MAX_FOLDER_NAMES,
)

_LENGTH = struct.Struct("!i")
_END_OF_LIST = -1


class Talk:
    """One end. What it sends is held back until it waits for the peer."""

    def __init__(self, end: socket.socket) -> None:
        """Use a socket that blocks."""
        self.received_bytes = 0
        self._socket = end
        self._unsent = bytearray()
        self._unread = bytearray()

    def send(self, message: Message) -> None:
        """Send one message."""
        body = message.SerializeToString()
        self.write(_LENGTH.pack(len(body)) + body)

    def send_list(self, messages: Iterable[Message] = ()) -> None:
        """Send the rest of a list, and its end."""
        for message in messages:
            self.send(message)
        self.write(_LENGTH.pack(_END_OF_LIST))

    def receive[M: Message](self, kind: type[M]) -> M:
        """Return the next message."""
        if (message := self._next(kind)) is None:
            raise ProtocolError(f"The peer has sent no {kind.__name__}")
        return message

    def receive_list[M: Message](self, kind: type[M]) -> Iterator[M]:
        """Yield the messages of a list. It may name all that either side has."""
        for _ in range(4 * MAX_FOLDER_NAMES):
            if (message := self._next(kind)) is None:
                return
            yield message
        raise ProtocolError("The peer has sent a list without an end")

    def write(self, data: bytes) -> None:
        """Send bytes as they are."""
        self._unsent += data
        if len(self._unsent) >= CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        """Send what is held back."""
        if self._unsent:
            try:
                self._socket.sendall(self._unsent)
            except OSError as err:
                raise ChannelClosedError("The files were cut off") from err
            self._unsent.clear()

    def read(self, size: int) -> bytes:
        """Return exactly so many bytes."""
        self.flush()
        while len(self._unread) < size:
            try:
                data = self._socket.recv(CHUNK_BYTES)
            except OSError:
                data = b""
            if not data:
                raise ChannelClosedError("The files were cut off")
            self._unread += data
        data = bytes(self._unread[:size])
        del self._unread[:size]
        self.received_bytes += size
        return data

    def _next[M: Message](self, kind: type[M]) -> M | None:
        (size,) = _LENGTH.unpack(self.read(_LENGTH.size))
        if size == _END_OF_LIST:
            return None
        with suppress(DecodeError):
            if 0 <= size <= MAX_FOLDER_MESSAGE_BYTES:
                return kind.FromString(self.read(size))
        raise ProtocolError(f"The peer has sent no valid {kind.__name__}")


async def async_talk[T](end: socket.socket, work: Callable[[Talk], T]) -> T:
    """Do one side's part, and close the socket. Even if cancelled, it ends first.

    It has a thread of its own, since slow peers could use up a shared pool.
    """

    def run() -> T:
        result = work(talk := Talk(end))
        talk.flush()
        return result

    end.settimeout(FOLDER_SILENCE_SECONDS)
    pool = ThreadPoolExecutor(1, "sandbox files")
    done = asyncio.wrap_future(pool.submit(run))
    pool.shutdown(wait=False)
    try:
        await asyncio.wait((done,))
    finally:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
        while not done.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait((done,))
        end.close()
        done.exception()
    return done.result()
