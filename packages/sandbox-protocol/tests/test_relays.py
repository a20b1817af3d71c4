"""Audio and text over streams, between two sides in one loop."""

import asyncio
from random import Random

import pytest

from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.streams_pb2 import Read
from sandbox_protocol.voice.relays import decoded, drawn, encoded, offered, received
from sandbox_protocol.wire.streams import Streams


@pytest.fixture
def sides():
    """Return the side that opens a stream, and the one that uses it."""
    opener = Streams(None)

    async def call(request, _=None):
        is_read = isinstance(request, Read)
        serve = opener.async_serve_read if is_read else opener.async_serve_write
        try:
            return await asyncio.create_task(serve(request))
        except Exception as err:
            raise RuntimeError("a likeness") from err

    return opener, Streams(call)


async def each_of(items):
    for each in items:
        if isinstance(each, Exception):
            raise each
        yield each


@pytest.mark.parametrize("seed", range(10))
async def test_text_arrives_whole(sides, seed):
    rng, (opener, user) = Random(seed), sides
    sizes = rng.choices([0, 1, 50, CHUNK_BYTES - 1, CHUNK_BYTES + 1], k=5)
    texts = ["".join(rng.choices("aé€😀", k=size)) for size in sizes]

    with offered(opener, encoded(each_of(texts))) as source:
        arrived = [each async for each in decoded(received(user, source))]

    assert "".join(arrived) == "".join(texts)


async def test_what_was_not_asked_for_stays_for_the_next_reader(sides):
    opener, user = sides
    audio = each_of([b"wake", b"command"])

    with offered(opener, audio) as source:
        assert await anext(received(user, source)) == b"wake"

    assert [each async for each in audio] == [b"command"]


async def test_the_error_of_a_source_comes_back_as_it_was(sides):
    (opener, user), error = sides, TimeoutError()

    with (
        pytest.raises(TimeoutError) as caught,
        offered(opener, each_of([error])) as source,
    ):
        await anext(received(user, source))

    assert caught.value is error


async def test_a_writer_waits_for_its_reader_and_ends_with_it(sides):
    (opener, user), written, ended = sides, [], asyncio.Event()

    async def fill(sink):
        try:
            while True:
                await user.async_write(sink, b"a")
                written.append(1)
        finally:
            ended.set()

    chunks = drawn(opener, fill)
    await anext(chunks)
    for _ in range(100):
        await asyncio.sleep(0)
    await chunks.aclose()
    await ended.wait()

    assert len(written) <= 2


async def test_a_failure_follows_what_was_written(sides):
    opener, user = sides

    async def fill(sink):
        await user.async_write(sink, b"a")
        raise EOFError

    chunks = drawn(opener, fill)

    assert await anext(chunks) == b"a"
    with pytest.raises(EOFError):
        await anext(chunks)
