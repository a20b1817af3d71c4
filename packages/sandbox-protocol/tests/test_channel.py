import asyncio
from contextlib import ExitStack
import math
import os
from random import Random
import socket

import pytest

from sandbox_protocol import (
    Channel,
    ChannelClosedError,
    Codec,
    EncodeError,
    ProtocolError,
    Transport,
)
from sandbox_protocol.limits import (
    BATCH_BYTES,
    BATCH_MESSAGES,
    MAX_FRAME_BYTES,
    MAX_LINE_BYTES,
    MAX_LINES,
    MIB,
)
from sandbox_protocol.messages.channel_pb2 import (
    Empty,
    Envelope,
    Frame,
    Ready,
    Value,
    Welcome,
)
from sandbox_protocol.wire.framing import FrameReader, frame

pytestmark = pytest.mark.timeout(60)


class CountingTransport(Transport):
    frames = 0

    def send(self, payload):
        self.frames += 1
        super().send(payload)


@pytest.fixture(params=["socket", "pipes"])
def ends(request):
    """Return the reader and the writer of each of two connected ends."""
    if request.param == "socket":
        return [(each.detach(),) * 2 for each in socket.socketpair()]
    up, down = os.pipe(), os.pipe()
    return [(up[0], down[1]), (down[0], up[1])]


@pytest.fixture
async def open_channel():
    def open_channel(end, **options):
        transport = CountingTransport(*end, **options)
        channel = Channel(transport, Codec(), "the peer")
        channel.transport = transport
        channel.start()
        stack.callback(channel.close)
        return channel

    with ExitStack() as stack:
        yield open_channel


@pytest.fixture
async def main(open_channel, ends):
    return open_channel(ends[0])


@pytest.fixture
async def child(open_channel, ends):
    """Return a peer that echoes a `Value`."""

    async def echo(message):
        return message

    child = open_channel(ends[1])
    child.on_call(Value, echo)
    return child


class RawPeer:
    """A peer that moves bytes, and only when told to."""

    def __init__(self, reader, writer):
        self.reader, self.writer = reader, writer
        self.open = {reader, writer}

    def write(self, data):
        os.write(self.writer, data)

    def close(self):
        while self.open:
            os.close(self.open.pop())

    def read_to_end(self):
        return b"".join(iter(lambda: os.read(self.reader, MIB), b""))


@pytest.fixture
def raw(ends):
    peer = RawPeer(*ends[1])
    yield peer
    peer.close()


class Slow:
    """A handler that waits until it is released or cancelled."""

    def __init__(self):
        self.started, self.release, self.cancelled = (asyncio.Event() for _ in range(3))

    async def __call__(self, message):
        self.started.set()
        try:
            await self.release.wait()
        except asyncio.CancelledError:
            self.cancelled.set()
            raise


async def start_slow_call(caller, callee):
    slow = Slow()
    callee.on_call(Empty, slow)
    call = asyncio.create_task(caller.call(Empty()))
    await slow.started.wait()
    return call, slow


async def works(channel):
    return (await channel.call(Value(value=b"hello"), Value)).value == b"hello"


async def test_a_slow_call_holds_up_no_other(main, child):
    call, slow = await start_slow_call(main, child)

    assert await works(main)
    assert not call.done()
    slow.release.set()
    assert await call == Empty()


async def test_handlers_may_call_back(main, child):
    def count_down(channel):
        async def handler(message):
            if not message.protocol:
                return Welcome()
            below = await channel.call(Welcome(protocol=message.protocol - 1), Welcome)
            return Welcome(protocol=below.protocol + message.protocol)

        channel.on_call(Welcome, handler)

    count_down(main)
    count_down(child)

    assert (await main.call(Welcome(protocol=10), Welcome)).protocol == 55


async def test_pushes_and_calls_are_handled_in_order(main, child):
    seen = []

    async def count(message):
        return Welcome(protocol=len(seen))

    child.on_push(Welcome, lambda message: seen.append(message.protocol))
    child.on_call(Empty, count)
    for number in range(20_000):
        main.push(Welcome(protocol=number))

    assert (await main.call(Empty(), Welcome)).protocol == 20_000
    assert seen == list(range(20_000))
    assert main.transport.frames > 1


@pytest.mark.parametrize("size", [1, BATCH_BYTES])
async def test_a_reply_never_overtakes_pushes(main, child, size):
    seen = []

    async def act(message):
        for number in range(6):
            child.push(Value(value=bytes([number]) * size))
            if number == 2:
                await asyncio.sleep(0)

    main.on_push(Value, lambda message: seen.append(message.value[0]))
    child.on_call(Empty, act)
    await main.call(Empty())

    assert seen == list(range(6))


async def test_the_calls_of_one_turn_go_in_batches(main, child):
    async def halve(message):
        if message.protocol % 2:
            raise ValueError(f"{message.protocol} is odd")
        return Welcome(protocol=message.protocol // 2)

    child.on_call(Welcome, halve)
    calls = (main.call(Welcome(protocol=number), Welcome) for number in range(200))
    results = await asyncio.gather(*calls, return_exceptions=True)

    assert [each.protocol for each in results[::2]] == list(range(100))
    assert [repr(each) for each in results[1::2]] == [
        f"ValueError('{number} is odd')" for number in range(1, 200, 2)
    ]
    # The first call cannot know that others will follow.
    frames = 1 + math.ceil(199 / BATCH_MESSAGES)
    assert (main.transport.frames, child.transport.frames) == (frames, frames)


async def test_lines_keep_their_place_among_messages(main, child):
    heard = []
    main.on_push(Welcome, lambda message: heard.append(message.protocol))
    main.on_line_push(lambda line: heard.append(int(line[1:-1])))
    rng = Random(1)

    for number in range(2000):
        if rng.random() < (0.5 if number < 1000 else 0.002):
            child.push(Welcome(protocol=number))
        else:
            child.push_line(b"[%d]" % number)
    child.close()
    await main.wait_closed()

    assert heard == list(range(2000))
    assert child.transport.frames < 30


async def test_a_line_is_a_call_like_any_other(main, child):
    slow, heard = Slow(), []

    async def handle(line):
        child.push_line(line)
        if line == b"[1]":
            raise ValueError("odd")
        if line == b"[2]":
            await slow(line)

    child.on_line_call(handle)
    main.on_line_push(heard.append)

    assert await main.call(b"[0]") == Empty()
    assert heard == [b"[0]"]
    with pytest.raises(Exception, match="odd"):
        await main.call(b"[1]")
    call = asyncio.create_task(main.call(b"[2]"))
    await slow.started.wait()
    call.cancel()
    await slow.cancelled.wait()
    with pytest.raises(Exception, match="Unknown call"):
        await child.call(b"[3]")


async def test_a_refused_line_does_not_take_the_next_with_it(main, child, caplog):
    heard = []
    main.on_line_push(lambda line: heard.append(1 / int(line[1:-1])))

    child.push_line(b"[0]")
    child.push_line(b"[2]")

    assert await works(main)
    assert heard == [0.5]
    assert "Refused a line from the peer: ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "unexpected line"),
        (b"[]\n", "unexpected line"),
        (b"-1", "unexpected line"),
        (b"%d []" % 2**64, "unexpected line"),
        (b"\n".join([b"[]"] * (MAX_LINES + 1)), "up to 128 lines"),
        (b"[%b]" % (b" " * (MAX_LINE_BYTES - 1)), "of 1024 bytes"),
    ],
    ids=["empty", "empty last", "negative id", "long id", "too many", "too long"],
)
@pytest.mark.parametrize("is_bare", [False, True], ids=["in an envelope", "bare"])
async def test_garbled_lines_end_the_connection(main, raw, body, reason, is_bare):
    main.on_line_push(bool)
    envelope = Envelope(kind=Envelope.KIND_LINES, body=body)
    sealed = Frame(envelopes=[envelope]).SerializeToString()

    # An empty frame is one of no envelopes, so a line goes ahead.
    raw.write(frame(b"[]\n" + body if is_bare else sealed))

    assert reason in str(await main.wait_closed())


async def test_cancelling_a_call_cancels_its_handler(main, child):
    call, slow = await start_slow_call(main, child)
    call.cancel()

    await slow.cancelled.wait()
    assert call.cancelled()
    assert await works(main)


async def test_a_handler_that_is_cancelled_by_its_own_side_fails_the_call(main, child):
    async def give_up(message):
        asyncio.current_task().cancel()
        await asyncio.sleep(0)

    child.on_call(Empty, give_up)

    with pytest.raises(RuntimeError, match="The call was cancelled"):
        await main.call(Empty())


async def test_closing_fails_calls_and_cancels_handlers(main, child):
    call, slow = await start_slow_call(main, child)
    child.close()

    with pytest.raises(ChannelClosedError):
        await call
    await slow.cancelled.wait()
    assert str(await main.wait_closed()) == "The peer closed the connection"
    main.push(Empty())
    with pytest.raises(ChannelClosedError, match="The peer closed"):
        await main.call(Empty())


async def test_what_was_pushed_before_closing_arrives(main, child):
    seen = []
    main.on_push(Value, seen.append)
    child.push(Value(value=b"last words"))
    child.close()

    await main.wait_closed()
    assert seen == [Value(value=b"last words")]


async def test_a_handler_that_closes_the_channel_is_cancelled_too(main, child):
    slow = Slow()

    async def hang_up(message):
        child.close()
        await slow(message)

    child.on_call(Empty, hang_up)

    with pytest.raises(ChannelClosedError):
        await main.call(Empty())
    await asyncio.sleep(0)
    assert slow.cancelled.is_set()


async def test_unknown_and_refused_messages_fail_alone(main, child, caplog):
    child.on_push(Welcome, lambda message: 1 / 0)
    main.push(Ready())
    main.push(Welcome())

    with pytest.raises(NotImplementedError, match=r"sandbox\.channel\.Ready"):
        await main.call(Ready())
    assert "Ignoring sandbox.channel.Ready from the peer" in caplog.text
    assert (
        "Refused Welcome from the peer: ZeroDivisionError: division by" in caplog.text
    )
    assert await works(main)


async def test_calls_in_flight_are_bounded(main, child, monkeypatch):
    monkeypatch.setattr("sandbox_protocol.wire.channel.MAX_CALLS_IN_FLIGHT", 1)
    call, slow = await start_slow_call(main, child)

    with pytest.raises(RuntimeError, match="Over 1 calls in flight"):
        await works(main)
    slow.release.set()
    await call
    assert await works(main)


async def test_the_largest_message_crosses(main, child):
    message = Value(value=bytes(MAX_FRAME_BYTES - 100))

    assert len((await main.call(message, Value)).value) == MAX_FRAME_BYTES - 100


async def test_a_message_that_does_not_fit_fails_alone(main, child):
    huge = Value(value=bytes(MAX_FRAME_BYTES))

    async def huge_result(message):
        return huge

    async def odd_result(message):
        return Value(value=child.codec.values.encode(1j))

    async def huge_error(message):
        error = ValueError()
        error.domain = "x" * MAX_FRAME_BYTES
        raise error

    child.on_call(Empty, huge_result)
    child.on_call(Ready, odd_result)
    child.on_call(Welcome, huge_error)
    with pytest.raises(EncodeError, match="over the limit"):
        main.push(huge)
    before, *failed, after = await asyncio.gather(
        works(main),
        *map(main.call, (huge, Empty(), Welcome(), Ready())),
        works(main),
        return_exceptions=True,
    )

    assert (before, after) == (True, True)
    assert [type(each) for each in failed] == [EncodeError] * 4
    assert all("over the limit" in str(each) for each in failed[:3])
    assert "complex cannot be encoded" in str(failed[3])


def sealed(kind, message):
    return Codec().seal(kind, 1, message)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"Hello from print()\n", "announced a frame of 1214606444 bytes"),
        (frame(b"\n\xff\xff"), "3 bytes are no valid Frame"),
        (frame(sealed(9, Empty())), "no envelope is of kind 9"),
        (frame(sealed(Envelope.KIND_CALL, Empty()) * 2), "call id 1 twice"),
        (
            frame(sealed(Envelope.KIND_PUSH, Ready(group="a"))[:-1] + b"\xff"),
            "no valid Ready",
        ),
        (b"\0\0\1\0abc", "the stream stalled after 7 bytes"),
    ],
    ids=["oversized", "garbled", "kind", "id", "body", "stalled"],
)
async def test_a_bad_frame_ends_both_sides(main, raw, monkeypatch, data, complaint):
    monkeypatch.setattr("sandbox_protocol.wire.transport.STALLED_FRAME_SECONDS", 0.01)
    main.on_call(Empty, Slow())
    main.on_push(Ready, print)
    raw.write(data)

    with pytest.raises(ChannelClosedError, match=complaint):
        await main.call(Empty())
    assert isinstance(await main.wait_closed(), ProtocolError)
    assert raw.read_to_end().startswith(frame(sealed(Envelope.KIND_CALL, Empty())))


@pytest.mark.parametrize("cut", [2, 6])
async def test_a_truncated_frame_is_named(main, raw, cut):
    raw.write(frame(b"payload")[:cut])
    raw.close()

    with pytest.raises(ChannelClosedError, match=f"stream ended after {cut} bytes"):
        await main.call(Empty())


async def test_later_frames_do_not_keep_a_garbled_length_alive(main, raw, monkeypatch):
    monkeypatch.setattr("sandbox_protocol.wire.transport.STALLED_FRAME_SECONDS", 0.05)
    raw.write(MIB.to_bytes(4))
    for _ in range(200):
        await asyncio.sleep(0.005)
        if main.is_closed:
            break
        raw.write(frame(sealed(Envelope.KIND_PUSH, Empty())))

    assert main.is_closed
    assert "stalled" in str(await main.wait_closed())


async def test_a_finished_frame_does_not_count_as_stalled(main, raw):
    loop, timers, arrived = asyncio.get_running_loop(), [], asyncio.Queue()
    main.on_push(Empty, arrived.put_nowait)
    whole = frame(sealed(Envelope.KIND_PUSH, Empty()))

    def call_later(*args):
        timers.append(type(loop).call_later(loop, *args))
        return timers[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loop, "call_later", call_later)
        for piece in (whole + whole[:5], whole[5:] + whole[:5], whole[5:]):
            raw.write(piece)
            await arrived.get()

    assert [timer.cancelled() for timer in timers] == [True, True]


async def test_a_peer_that_stops_reading_is_disconnected(main, raw, monkeypatch):
    monkeypatch.setattr("sandbox_protocol.wire.transport.MAX_UNSENT_BYTES", 4 * MIB)
    calls = (main.call(Value(value=bytes(MIB))) for _ in range(12))
    results = await asyncio.gather(*calls, return_exceptions=True)

    assert {repr(each) for each in results} == {
        "ChannelClosedError('The peer has stopped reading')"
    }


async def test_a_sender_that_may_block_waits_for_its_peer(
    open_channel, ends, raw, monkeypatch
):
    # With no room for unsent data, only waiting gets everything across.
    monkeypatch.setattr("sandbox_protocol.wire.transport.BACK_PRESSURE_BYTES", 0)
    monkeypatch.setattr("sandbox_protocol.wire.transport.MAX_UNSENT_BYTES", 0)
    child = open_channel(ends[0], may_block=True)
    reading = asyncio.get_running_loop().run_in_executor(None, raw.read_to_end)
    for number in range(8):
        child.push(Value(value=bytes([number]) * MIB))
    child.close()

    assert [
        Value.FromString(envelope.body).value[0]
        for payload in FrameReader().feed(await reading)
        for envelope in Codec().envelopes(payload)
    ] == list(range(8))


async def test_a_sender_that_may_block_is_freed_when_its_peer_goes(
    open_channel, ends, raw
):
    def read_a_little_and_go():
        os.read(raw.reader, 1)
        raw.close()

    child = open_channel(ends[0], may_block=True)
    going = asyncio.get_running_loop().run_in_executor(None, read_a_little_and_go)

    with pytest.raises(ChannelClosedError, match="The peer closed"):
        await child.call(Value(value=bytes(8 * MIB)))
    await going
