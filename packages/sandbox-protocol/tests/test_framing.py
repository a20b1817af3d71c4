import random

import pytest

from sandbox_protocol import Codec, EncodeError, ProtocolError
from sandbox_protocol.limits import MAX_FRAME_BYTES
from sandbox_protocol.messages.channel_pb2 import Envelope, Value
from sandbox_protocol.wire.framing import FrameReader, frame

PAYLOADS = [b"one", b"", bytes(range(256)) * 3, b"\0\0\0\1"]
STREAM = b"".join(map(frame, PAYLOADS))


def test_a_frame_is_a_big_endian_length_and_the_payload():
    assert frame(b"x" * 258) == b"\0\0\1\2" + b"x" * 258


@pytest.mark.parametrize("step", [len(STREAM), 1, 3, 5])
def test_frames_arrive_however_the_stream_is_cut(step):
    reader = FrameReader()
    pieces = (STREAM[at : at + step] for at in range(0, len(STREAM), step))

    assert [each for piece in pieces for each in reader.feed(piece)] == PAYLOADS
    assert reader.partial == 0


@pytest.mark.parametrize("cut", range(1, 8))
def test_trailing_data_waits_for_the_rest(cut):
    reader, last = FrameReader(), frame(b"last")

    assert list(reader.feed(STREAM + last[:cut])) == PAYLOADS
    assert reader.partial == cut
    assert list(reader.feed(last[cut:])) == [b"last"]


def test_only_the_next_frame_alone_is_whole():
    reader, one = FrameReader(), frame(b"one")

    assert [reader.whole(each) for each in (one, frame(b""))] == [b"one", b""]
    assert {reader.whole(each) for each in (b"", one[:-1], one + one)} == {None}
    assert not list(reader.feed(frame(one)[:4]))
    assert reader.whole(one) is None


def test_the_largest_frame_fits_and_no_more():
    largest = bytes(MAX_FRAME_BYTES)

    assert [len(each) for each in FrameReader().feed(frame(largest))] == [16 * 2**20]
    with pytest.raises(EncodeError, match="16777217 bytes is over the limit"):
        frame(largest + b"x")


def test_an_oversized_frame_is_refused_by_its_length_after_those_before_it():
    frames = FrameReader().feed(frame(b"fine") + (MAX_FRAME_BYTES + 1).to_bytes(4))

    assert next(frames) == b"fine"
    with pytest.raises(ProtocolError, match="announced a frame of 16777217 bytes"):
        next(frames)


def test_sealed_messages_join_into_one_frame():
    codec = Codec()
    payload = codec.seal(Envelope.KIND_PUSH, 0, Value(value=b"1")) + codec.seal(
        Envelope.KIND_CALL, 7, Value(value=b"2")
    )

    assert [
        (each.kind, each.id, each.type, codec.parse(Value, each.body).value)
        for each in codec.envelopes(payload)
    ] == [
        (Envelope.KIND_PUSH, 0, "sandbox.channel.Value", b"1"),
        (Envelope.KIND_CALL, 7, "sandbox.channel.Value", b"2"),
    ]


def test_a_garbled_stream_raises_only_protocol_errors(garble):
    rng, codec, refused = random.Random(1), Codec(), 0
    stream = frame(codec.seal(Envelope.KIND_CALL, 300, Value(value=b"[1]")) * 2) * 2
    for _ in range(3000):
        try:
            for payload in FrameReader().feed(garble(rng, stream)):
                for envelope in codec.envelopes(payload):
                    codec.parse(Value, envelope.body)
        except ProtocolError:
            refused += 1

    assert 0 < refused < 3000
