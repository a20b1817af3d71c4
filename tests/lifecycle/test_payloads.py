"""Both halves of chunked answers, joined by a socket in one process."""

import asyncio
from functools import partial
import socket
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sandbox_client.features.lifecycle.payloads import PayloadSender
from sandbox_host.features.lifecycle.payloads import PayloadReceiver
from sandbox_host.features.peer import Peer
from sandbox_protocol import Channel, Codec, Transport
from sandbox_protocol.limits import CHUNK_BYTES, MAX_PAYLOAD_BYTES
from sandbox_protocol.messages.entities.entities_pb2 import CallEntity, WriteState
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.messages.streams_pb2 import Write
from sandbox_protocol.wire.streams import Streams


class BarePeer(Peer):
    async_leave = async_grants_changed = async_absence_ended = _on_off = None


@pytest.fixture
async def pair():
    ends = [end.detach() for end in socket.socketpair()]
    main, child = (Channel(Transport(end, end), Codec(), "peer") for end in ends)
    in_executor = partial(asyncio.get_running_loop().run_in_executor, None)
    hass = SimpleNamespace(async_add_executor_job=in_executor)
    peer = BarePeer(hass, Mock(), main)
    receiver = PayloadReceiver(Mock(peer=peer))
    streams = Streams(lambda chunk: child.call(chunk))  # noqa: PLW0108
    sender = PayloadSender(SimpleNamespace(hass=hass, channel=child, streams=streams))
    receiver.register()
    main.start()
    child.start()

    async def fetch(answer):
        child.on_call(CallEntity, lambda request: answer(request.sink))
        return await receiver.async_fetch(CallEntity())

    yield SimpleNamespace(main=main, child=child, sender=sender, fetch=fetch)
    main.close()
    child.close()


@pytest.mark.parametrize(
    "value",
    [
        None,
        b"",
        b"x" * CHUNK_BYTES,
        b"xyz" * CHUNK_BYTES,
        (b"xyz" * CHUNK_BYTES, "image/png"),
        (b"x", None),
        (None, None),
        [{"title": "é", "pair": (number, 1.0)} for number in range(9000)],
    ],
    ids=lambda value: type(value).__name__,
)
async def test_a_value_arrives_as_it_was(pair, value):
    assert await pair.fetch(lambda sink: pair.sender.async_answer(sink, value)) == value


async def test_a_state_overtakes_a_large_answer(pair):
    sent = []
    arrived_after = []
    pair.main.on_push(WriteState, lambda _: arrived_after.append(len(sent)))
    call = pair.child.call

    async def counting_call(chunk):
        sent.append(chunk.sink)
        if len(sent) == 10:
            asyncio.get_running_loop().call_soon(pair.child.push, WriteState())
        await call(chunk)

    pair.child.call = counting_call
    await pair.fetch(lambda s: pair.sender.async_answer(s, bytes(MAX_PAYLOAD_BYTES)))

    assert len(sent) > 500
    assert arrived_after in ([10], [11])


async def test_the_child_names_the_limit(pair):
    with pytest.raises(Exception, match=f"over the limit of {MAX_PAYLOAD_BYTES}"):
        await pair.fetch(
            lambda sink: pair.sender.async_answer(sink, bytes(MAX_PAYLOAD_BYTES + 1))
        )


async def test_main_keeps_the_limit_by_itself(pair):
    async def too_much(sink):
        await pair.sender.streams.async_write(sink, bytes(MAX_PAYLOAD_BYTES))
        return Payload(data=b"x")

    with pytest.raises(Exception, match=f"over {MAX_PAYLOAD_BYTES} bytes"):
        await pair.fetch(too_much)


async def test_a_sink_ends_with_its_call(pair):
    await pair.fetch(lambda sink: pair.sender.async_answer(sink, None))

    with pytest.raises(Exception, match="No one waits"):
        await pair.child.call(Write(sink=1, data=b"x"))
