"""Frames in a byte stream: a 4-byte big-endian length, then that many bytes.

There is no I/O here.
"""

from collections.abc import Iterator
from struct import Struct

from ..errors import EncodeError, ProtocolError
from ..limits import MAX_FRAME_BYTES

_LENGTH = Struct(">I")
_HEAD = _LENGTH.size


def frame(payload: bytes) -> bytes:
    """Return `payload` behind its length."""
    if len(payload) > MAX_FRAME_BYTES:
        raise EncodeError(
            f"A frame of {len(payload)} bytes is over the limit of {MAX_FRAME_BYTES}"
        )
    return _LENGTH.pack(len(payload)) + payload


class FrameReader:
    """Cuts a stream into frames, however its bytes arrive."""

    def __init__(self) -> None:
        """Start between two frames."""
        self._buffer = bytearray()

    @property
    def partial(self) -> int:
        """Return how many bytes of an unfinished frame have arrived."""
        return len(self._buffer)

    def whole(self, data: bytes) -> bytes | None:
        """Return the payload if one read is just the next frame. If not, `feed` it."""
        payload = data[_HEAD:]
        if data[:_HEAD] == _LENGTH.pack(len(payload)) and not self._buffer:
            return payload
        return None

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Give the payload of each frame that `data` completes."""
        self._buffer += data
        return self._cut()

    def _cut(self) -> Iterator[bytes]:
        buffer = self._buffer
        while len(buffer) >= _HEAD:
            (length,) = _LENGTH.unpack_from(buffer)
            if length > MAX_FRAME_BYTES:
                raise ProtocolError(
                    f"The peer announced a frame of {length} bytes, over the limit"
                    f" of {MAX_FRAME_BYTES}"
                )
            if len(buffer) < (end := _HEAD + length):
                return
            payload = bytes(memoryview(buffer)[_HEAD:end])
            del buffer[:end]
            yield payload
