"""Streams between two real channels."""

import asyncio
import socket

import pytest

from sandbox_protocol import Channel, Codec, Transport
from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.streams_pb2 import Read, Write
from sandbox_protocol.wire.streams import Gathered, Streams

SIZES = [0, 1, CHUNK_BYTES, 3 * CHUNK_BYTES + 1]


@pytest.fixture
async def sides():
    """Return the streams of the side that opens them, and of its peer."""
    ends = [end.detach() for end in socket.socketpair()]
    near, far = (Channel(Transport(end, end), Codec(), "peer") for end in ends)
    owner = Streams(near.call)
    near.on_call(Read, owner.async_serve_read)
    near.on_call(Write, owner.async_serve_write)
    near.start()
    far.start()
    yield owner, Streams(far.call)
    near.close()
    far.close()


def content(size):
    return (bytes(range(251)) * (size // 251 + 1))[:size]


@pytest.mark.parametrize("size", SIZES)
async def test_a_source_is_read_in_chunks(sides, size):
    owner, peer = sides
    with owner.source_of(content(size)) as source:
        chunks = [each async for each in peer.async_read(source)]

    assert b"".join(chunks) == content(size)
    assert len(chunks) == -(-size // CHUNK_BYTES)


@pytest.mark.parametrize("size", SIZES)
async def test_a_sink_takes_up_to_its_limit(sides, size):
    owner, peer = sides
    whole = Gathered("A test", size)
    with owner.sink(whole.async_add) as sink:
        await peer.async_write(sink, content(size))
        with pytest.raises(Exception, match=f"A test is over {size} bytes"):
            await peer.async_write(sink, b"x")

    assert bytes(whole) == content(size)


async def test_a_stream_serves_one_way_and_only_while_it_is_open(sides):
    owner, peer = sides
    with (
        owner.source_of(b"x") as source,
        pytest.raises(Exception, match="No one waits"),
    ):
        await peer.async_write(source, b"x")
    with pytest.raises(Exception, match="No one waits"):
        await anext(peer.async_read(source))


async def test_a_peer_must_wait_for_each_chunk(sides):
    owner, peer = sides
    room = asyncio.Event()
    with owner.sink(lambda _: room.wait()) as sink:
        first = asyncio.create_task(peer.async_write(sink, b"1"))
        await asyncio.sleep(0)
        with pytest.raises(Exception, match="one by one"):
            await peer.async_write(sink, b"2")
        room.set()
        await first


@pytest.mark.parametrize("size", [0, CHUNK_BYTES + 1])
async def test_a_chunk_is_neither_empty_nor_large(sides, size):
    owner, _ = sides
    with (
        owner.sink(Gathered("A test", size).async_add) as sink,
        pytest.raises(Exception, match="A chunk has 1 to"),
    ):
        await owner.async_serve_write(Write(sink=sink, data=bytes(size)))
