import pytest

from sandbox_protocol import Codec, ProtocolError
from sandbox_protocol.limits import BATCH_BYTES
from sandbox_protocol.messages.channel_pb2 import Envelope, Error, Value
from sandbox_protocol.values import class_name


def test_a_large_frame_holds_one_envelope():
    codec = Codec()
    large = codec.seal(Envelope.KIND_PUSH, 0, Value(value=bytes(BATCH_BYTES)))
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
