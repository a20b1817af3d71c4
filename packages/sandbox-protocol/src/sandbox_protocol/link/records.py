"""What a link puts in each frame of its connection. There is no I/O here.

Every record says where in its pipe it belongs, so one that comes twice does no harm.
"""

from enum import IntEnum
from struct import Struct
from typing import NamedTuple, Self

from ..errors import ProtocolError

_HEAD = Struct(">BIQ")


class Kind(IntEnum):
    """The kinds of record."""

    DATA = 0
    """A pipe's bytes from the offset on."""
    END = 1
    """No bytes follow the offset. The end counts as one more byte."""
    TAKEN = 2
    """The sender has passed on all before the offset, and needs none of it again."""
    GONE = 3
    """The sender does not have the pipe any more."""
    BEAT = 4
    """The sender is still there."""
    BYE = 5
    """The sender has ended the link, for the reason in the data."""


class Record(NamedTuple):
    """One record. Those about the whole link have no pipe and no offset."""

    kind: Kind
    pipe: int = 0
    offset: int = 0
    data: bytes = b""

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        """Return the record in a frame."""
        if len(payload) < _HEAD.size or payload[0] not in Kind:
            raise ProtocolError(f"Garbled record of {len(payload)} bytes")
        kind, pipe, offset = _HEAD.unpack_from(payload)
        return cls(Kind(kind), pipe, offset, payload[_HEAD.size :])

    def __bytes__(self) -> bytes:
        return _HEAD.pack(self.kind, self.pipe, self.offset) + self.data
