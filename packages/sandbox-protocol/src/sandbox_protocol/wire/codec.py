"""Protobuf messages in envelopes, and envelopes in frames."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Final

from google.protobuf.message import DecodeError, Message

from ..errors import EncodeError, ProtocolError
from ..exceptions import ErrorCodec
from ..limits import BATCH_BYTES, MAX_FRAME_BYTES, MAX_LINE_BYTES, MAX_LINES
from ..messages.channel_pb2 import Envelope, Frame
from ..values import ValueCodec

# The envelopes' tags and lengths are written by hand, which saves time. On an AMD EPYC,
# writing a push takes 0.8 µs of CPU time, and 1.8 with protobuf's own code. All that
# main does for a state takes 14 µs.

FRAME_START: Final = 0x0A
"""The first byte of a frame of envelopes. As a newline, it begins no line."""


class Codec:
    """Turns messages, dynamic values and exceptions into bytes and back."""

    def __init__(self, errors: Iterable[type[Exception]] = ()) -> None:
        """Name the classes that the peer's exceptions may be rebuilt as."""
        self.values = ValueCodec()
        self.errors = ErrorCodec(self.values, errors)

    def seal(
        self, kind: Envelope.Kind.ValueType, call_id: int, message: Message
    ) -> bytes:
        """Return a frame of one envelope. Frames joined together are again a frame."""
        body = message.SerializeToString()
        fields = b"%b%b\x22%b" % (
            _opening(kind, message.__class__),  # type: ignore[arg-type]
            b"\x10" + _varint(call_id) if call_id else b"",
            _varint(len(body)),
        )
        sealed = b"\x0a%b%b%b" % (_varint(len(fields) + len(body)), fields, body)
        if len(sealed) > MAX_FRAME_BYTES:
            raise EncodeError(
                f"A message of {len(sealed)} bytes is over the limit of"
                f" {MAX_FRAME_BYTES}"
            )
        return sealed

    def envelopes(self, payload: bytes) -> Sequence[Envelope]:
        """Return the envelopes in a frame."""
        # Millions of tiny ones would take seconds, and many times the frame's memory.
        if len(payload) > BATCH_BYTES and not _is_one_envelope(payload):
            raise ProtocolError(
                f"Garbled frame: one of over {BATCH_BYTES} bytes holds one envelope"
            )
        # Going through protobuf's own list ends with an exception, which is slow.
        return self.parse(Frame, payload).envelopes[:]

    def parse[M: Message](self, message_type: type[M], body: bytes) -> M:
        """Return the message in an envelope's body."""
        try:
            return message_type.FromString(body)
        except DecodeError as err:
            raise ProtocolError(
                f"Garbled frame: {len(body)} bytes are no valid {message_type.__name__}"
            ) from err


def seal_lines(lines: list[bytes]) -> bytes:
    """Return a frame of one envelope, which holds these lines."""
    body = b"\n".join(lines)
    fields = b"\x08%c\x22%b" % (Envelope.KIND_LINES, _varint(len(body)))
    return b"\x0a%b%b%b" % (_varint(len(fields) + len(body)), fields, body)


def lines_in(body: bytes) -> list[bytes]:
    """Return the lines in an envelope's body, or in a frame of only lines."""
    lines = body.split(b"\n", MAX_LINES)
    if len(lines) > MAX_LINES or (
        len(body) > MAX_LINE_BYTES and max(map(len, lines)) > MAX_LINE_BYTES
    ):
        raise ProtocolError(
            f"Garbled frame: a batch holds up to {MAX_LINES} lines of"
            f" {MAX_LINE_BYTES} bytes"
        )
    return lines


@cache
def _opening(kind: Envelope.Kind.ValueType, message_type: type[Message]) -> bytes:
    """Return the fields of an envelope, but for 2 (the id) and 4 (the body)."""
    name = message_type.DESCRIPTOR.full_name
    return Envelope(kind=kind, type=name).SerializeToString()


@lru_cache(maxsize=1024)
def _varint(number: int) -> bytes:
    septets = []
    while number >= 0x80:
        septets.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes((*septets, number))


def _is_one_envelope(payload: bytes) -> bool:
    """Return whether the first field fills a large frame, by the length it claims."""
    # At these sizes, the tag and the length take four or five bytes.
    return payload.startswith(
        tuple(b"\x0a" + _varint(len(payload) - n) for n in (4, 5))
    )
