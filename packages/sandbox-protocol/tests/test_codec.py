from random import Random

import pytest

from sandbox_protocol import Codec, ProtocolError
from sandbox_protocol.limits import BATCH_BYTES
from sandbox_protocol.messages.channel_pb2 import Envelope, Error, Frame, Value
from sandbox_protocol.values import class_name
from sandbox_protocol.wire.codec import FRAME_START, lines_in, seal_lines


def test_an_envelope_is_sealed_as_protobuf_would():
    rng = Random(1)
    for _ in range(2000):
        kind = rng.choice(Envelope.Kind.values())
        call_id = rng.getrandbits(rng.randrange(33))
        message = Value(value=rng.randbytes(rng.getrandbits(rng.randrange(16))))

        sealed = Codec().seal(kind, call_id, message)

        body, name = message.SerializeToString(), Value.DESCRIPTOR.full_name
        envelope = Envelope(kind=kind, id=call_id, type=name, body=body)
        assert Frame.FromString(sealed) == Frame(envelopes=[envelope])


def test_lines_are_sealed_as_protobuf_would():
    rng = Random(1)
    for size in range(400):
        lines = bytes(rng.choices(b"ab[]\n", k=size)).split(b"\n")

        sealed = seal_lines(lines)

        envelope = Envelope(kind=Envelope.KIND_LINES, body=b"\n".join(lines))
        assert Frame.FromString(sealed) == Frame(envelopes=[envelope])
        assert sealed[0] == FRAME_START
        assert lines_in(envelope.body) == lines


@pytest.mark.parametrize("size", [BATCH_BYTES, *range(2**21 - 40, 2**21 - 30), 2**23])
def test_a_large_frame_holds_one_envelope(size):
    codec = Codec()
    large = codec.seal(Envelope.KIND_PUSH, 0, Value(value=bytes(size)))
    small = codec.seal(Envelope.KIND_PUSH, 0, Value())

    assert len(codec.envelopes(large)) == 1
    for payload in (large + small, small + large, small * BATCH_BYTES):
        with pytest.raises(ProtocolError, match="holds one envelope"):
            codec.envelopes(payload)


def test_each_error_in_a_nest_is_rebuilt_once():
    from probatio import Invalid, MultipleInvalid

    wire = Error(classes=[class_name(Invalid)], message="innermost")
    for _ in range(60):
        wire = Error(classes=["a:Own", class_name(MultipleInvalid)], errors=[wire])

    error = Codec([Invalid, MultipleInvalid]).errors.decode(wire)

    for _ in range(60):
        [error] = error.errors
    assert str(error) == "innermost"
