"""The size of what main keeps or copies: attributes, event data, entries and rows."""

from .errors import EncodeError, ProtocolError
from .limits import MAX_RECORD_BYTES, MAX_RECORD_PARTS


def sendable(data: bytes) -> bytes:
    """Return an encoded record, or raise `EncodeError` if main would refuse it."""
    if excess := _excess(data):
        raise EncodeError(excess)
    return data


def acceptable(data: bytes) -> bytes:
    """Return a peer's encoded record, or raise `ProtocolError` if it is too large."""
    if excess := _excess(data):
        raise ProtocolError(excess)
    return data


def _excess(data: bytes) -> str | None:
    if (size := len(data)) <= MAX_RECORD_PARTS:
        return None
    if size > MAX_RECORD_BYTES:
        return f"A value of {size} bytes is over the limit of {MAX_RECORD_BYTES}"
    # Brackets in text count too, which spares parsing it.
    if (parts := data.count(b"[") + data.count(b"{")) > MAX_RECORD_PARTS:
        return (
            f"A value of {parts} lists and dictionaries is over the limit of"
            f" {MAX_RECORD_PARTS}"
        )
    return None
