"""Bytes that cross in chunks, so that other messages travel in between.

A side opens a source or a sink, and names its number in a message. The peer reads or
writes it with one call for each chunk, so neither gets ahead of the other.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from io import BytesIO
from itertools import count
from typing import Any

from ..errors import ProtocolError
from ..limits import CHUNK_BYTES
from ..messages.streams_pb2 import Chunk, Read, Write

type Source = Callable[[], Awaitable[bytes]]
"""Returns up to `CHUNK_BYTES`, and nothing at the end."""
type Sink = Callable[[bytes], Awaitable[None]]


class Streams:
    """One side's open streams, and its way to the peer's."""

    def __init__(self, call: Callable[..., Awaitable[Any]]) -> None:
        """Reach the peer with `call`, which works like `Channel.call`."""
        self._call = call
        self._numbers = count(1)
        self._sources: dict[int, Source] = {}
        self._sinks: dict[int, Sink] = {}
        self._busy: set[int] = set()

    def source(self, read: Source) -> AbstractContextManager[int]:
        """Give the number under which the peer may read."""
        return self._open(self._sources, read)

    def source_of(self, data: bytes) -> AbstractContextManager[int]:
        """Give the number under which the peer may read these bytes."""
        file = BytesIO(data)

        async def read() -> bytes:
            return file.read(CHUNK_BYTES)

        return self.source(read)

    def sink(self, write: Sink) -> AbstractContextManager[int]:
        """Give the number under which the peer may write."""
        return self._open(self._sinks, write)

    async def async_read(self, source: int) -> AsyncIterator[bytes]:
        """Yield the chunks of a source of the peer's. Source 0 is empty."""
        while source and (data := (await self._call(Read(source=source), Chunk)).data):
            yield data

    async def async_write(self, sink: int, data: bytes | memoryview) -> None:
        """Give bytes to a sink of the peer's, no faster than it takes them."""
        for start in range(0, len(data), CHUNK_BYTES):
            chunk = bytes(data[start : start + CHUNK_BYTES])
            await self._call(Write(sink=sink, data=chunk))

    async def async_serve_read(self, request: Read) -> Chunk:
        """Handle the peer's `Read`."""
        with self._using(self._sources, request.source) as read:
            return Chunk(data=await read())

    async def async_serve_write(self, request: Write) -> None:
        """Handle the peer's `Write`."""
        with self._using(self._sinks, request.sink) as write:
            if not 0 < len(data := request.data) <= CHUNK_BYTES:
                raise ProtocolError(f"A chunk has 1 to {CHUNK_BYTES} bytes")
            await write(data)

    @contextmanager
    def _open[S](self, streams: dict[int, S], stream: S) -> Iterator[int]:
        number = next(self._numbers)
        streams[number] = stream
        try:
            yield number
        finally:
            del streams[number]

    @contextmanager
    def _using[S](self, streams: dict[int, S], number: int) -> Iterator[S]:
        if number not in streams:
            raise ConnectionResetError("No one waits for this any more")
        # A peer that did not wait could fill this side's memory behind a slow viewer.
        if number in self._busy:
            raise ProtocolError("The chunks of a stream come one by one")
        self._busy.add(number)
        try:
            yield streams[number]
        finally:
            self._busy.remove(number)


class Gathered:
    """Joins chunks in memory, up to a limit."""

    def __init__(self, what: str, limit: int) -> None:
        """Start empty. `what` begins the error, as in "An answer"."""
        self._what = what
        self._limit = limit
        self._chunks: list[bytes] = []
        self._size = 0

    async def async_add(self, data: bytes) -> None:
        """Take the next chunk. This serves as a sink."""
        self._size += len(data)
        if self._size > self._limit:
            raise ProtocolError(f"{self._what} is over {self._limit} bytes")
        self._chunks.append(data)

    def __bytes__(self) -> bytes:
        return b"".join(self._chunks)
