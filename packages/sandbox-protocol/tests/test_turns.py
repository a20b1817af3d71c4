import asyncio
from collections import Counter
import socket

import pytest

from sandbox_protocol import Channel, Codec, ProtocolError, Transport
from sandbox_protocol.limits import LOG_BURST, MESSAGES_PER_TURN
from sandbox_protocol.messages.channel_pb2 import Empty, Envelope, Welcome
from sandbox_protocol.wire.codec import seal_lines


@pytest.fixture
async def ends():
    """Give a channel that takes turns, and the bare transport of its peer."""
    near, far = (Transport(*[each.detach()] * 2) for each in socket.socketpair())
    channel = Channel(near, Codec(), "the peer")
    channel.take_turns()
    channel.start()
    yield channel, far
    channel.close()
    far.close()


def pushes(numbers):
    seal = Codec().seal
    return b"".join(seal(Envelope.KIND_PUSH, 0, Welcome(protocol=n)) for n in numbers)


async def test_frames_of_any_size_are_handled_in_order_over_many_turns(ends):
    channel, peer = ends
    turn, seen = 0, {}
    channel.on_push(Welcome, lambda message: seen.update({message.protocol: turn}))

    peer.send(pushes(range(5000)))
    for number in range(5000, 7000):
        peer.send(pushes([number]))
    peer.send(Codec().seal(Envelope.KIND_UNSPECIFIED, 0, Empty()))
    while not channel.is_closed:
        turn += 1
        await asyncio.sleep(0)

    assert [*seen] == [*range(7000)]
    assert max(Counter(seen.values()).values()) <= MESSAGES_PER_TURN
    assert isinstance(await channel.wait_closed(), ProtocolError)


@pytest.mark.parametrize("seal", [seal_lines, b"".join], ids=["in envelopes", "bare"])
async def test_lines_in_frames_of_their_own_take_turns_too(ends, seal):
    channel, peer = ends
    turn, seen = 0, {}
    channel.on_line_push(lambda line: seen.update({int(line[1:-1]): turn}))

    for number in range(5000):
        peer.send(seal([b"[%d]" % number]))
    while len(seen) < 5000:
        turn += 1
        await asyncio.sleep(0)

    assert [*seen] == [*range(5000)]
    assert max(Counter(seen.values()).values()) <= MESSAGES_PER_TURN


async def test_refusals_do_not_flood_the_log(ends, caplog):
    channel, peer = ends

    for _ in range(5):
        peer.send(pushes(range(LOG_BURST)))
    peer.send(b"\xff")
    await channel.wait_closed()

    assert LOG_BURST <= len(caplog.records) < 3 * LOG_BURST
