"""Audio and text that cross as they come, over the sources and sinks of `Streams`.

Nothing reads ahead. So memory stays bounded, and the audio that a wake word engine has
not asked for is still there for the next stage.
"""

import asyncio
from codecs import getincrementaldecoder
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import ProtocolError
from ..limits import CHUNK_BYTES
from ..wire.streams import Streams


@contextmanager
def offered(streams: Streams, chunks: AsyncIterable[bytes]) -> Iterator[int]:
    """Give the number of a source with these chunks.

    If they raise and the block then fails, it raises their own error, of which the
    peer has seen only a likeness.
    """
    pieces = _pieces(chunks)
    reader: asyncio.Task[Any] | None = None
    failures: list[Exception] = []

    async def read() -> bytes:
        nonlocal reader
        reader = asyncio.current_task()
        try:
            return await anext(pieces, b"")
        except Exception as err:
            failures.append(err)
            raise
        finally:
            reader = None

    try:
        with streams.source(read) as source:
            yield source
    except Exception:
        if failures:
            raise failures[0] from None
        raise
    finally:
        # It would take a chunk from whoever reads on.
        if reader:
            reader.cancel()


async def _pieces(chunks: AsyncIterable[bytes]) -> AsyncGenerator[bytes]:
    async for chunk in chunks:
        for start in range(0, len(chunk), CHUNK_BYTES):
            yield bytes(chunk[start : start + CHUNK_BYTES])


async def received(streams: Streams, source: int) -> AsyncGenerator[bytes]:
    """Yield the chunks that the peer has `offered`."""
    async for chunk in streams.async_read(source):
        if len(chunk) > CHUNK_BYTES:
            raise ProtocolError(f"A chunk has 1 to {CHUNK_BYTES} bytes")
        yield chunk


async def drawn(
    streams: Streams, fill: Callable[[int], Coroutine[Any, Any, object]]
) -> AsyncGenerator[bytes]:
    """Yield what the peer writes to a sink during `fill`, and raise as that does."""
    queue = asyncio.Queue[bytes](1)

    async def async_fill(sink: int) -> Exception | None:
        try:
            await fill(sink)
        except Exception as err:  # noqa: BLE001
            return err
        finally:
            queue.shutdown()
        return None

    with streams.sink(queue.put) as sink:
        filling = asyncio.create_task(async_fill(sink), eager_start=True)
        try:
            with suppress(asyncio.QueueShutDown):
                while True:
                    yield await queue.get()
            if error := await filling:
                raise error
        finally:
            filling.cancel()


async def encoded(texts: AsyncIterable[str]) -> AsyncGenerator[bytes]:
    """Yield each text as UTF-8."""
    async for text in texts:
        yield text.encode(errors="replace")


async def decoded(chunks: AsyncIterable[bytes]) -> AsyncGenerator[str]:
    """Yield the texts again. A long one has been cut, perhaps within a character."""
    decoder = getincrementaldecoder("utf-8")("replace")
    async for chunk in chunks:
        yield decoder.decode(chunk)
