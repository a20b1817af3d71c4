"""The size of what main keeps or copies: attributes, event data, entries and rows."""

from collections.abc import Mapping
from typing import Any

from .errors import EncodeError, ProtocolError
from .limits import MAX_RECORD_BYTES, MAX_RECORD_PARTS
from .values import ValueCodec
from .values.objects import as_text
from .values.reading import parts_in


def sendable(data: bytes) -> bytes:
    """Return an encoded record, or raise `EncodeError` if main would refuse it."""
    if excess := _excess(data):
        raise EncodeError(excess)
    return data


def acceptable(data: bytes) -> bytes:
    """Return a peer's encoded record, or raise `ProtocolError` if it is too large."""
    if len(data) > MAX_RECORD_PARTS and (excess := _excess(data)):
        raise ProtocolError(excess)
    return data


def fitted(codec: ValueCodec, record: Mapping[Any, Any]) -> tuple[bytes, str | None]:
    """Return a record, whatever it holds, and None.

    One that is too large lacks its largest values, and comes with a text that says so.
    """
    data = codec.encode(record, lenient=True)
    if len(data) <= MAX_RECORD_PARTS or not (excess := _excess(data)):
        return data, None
    if not isinstance(record, Mapping):
        return b"{}", excess
    shares = {
        key: _share(codec.encode([[key, value]], lenient=True))
        for key, value in record.items()
    }
    # The rest is for the tag of a dictionary whose keys are not all text.
    room, cut = 0.999, {}
    for key in sorted(shares, key=shares.__getitem__):
        if (room := room - shares[key]) < 0:
            cut[key] = as_text(key)
    kept = {key: value for key, value in record.items() if key not in cut}
    names = ", ".join([*cut.values()][:10])
    return codec.encode(kept, lenient=True), f"{excess}. It arrives without: {names}"


def _share(data: bytes) -> float:
    return max(len(data) / MAX_RECORD_BYTES, (parts_in(data) + 1) / MAX_RECORD_PARTS)


def _excess(data: bytes) -> str | None:
    if (size := len(data)) <= MAX_RECORD_PARTS:
        return None
    if size > MAX_RECORD_BYTES:
        return f"A value of {size} bytes is over the limit of {MAX_RECORD_BYTES}"
    if (parts := parts_in(data)) > MAX_RECORD_PARTS:
        return f"A value of {parts} parts is over the limit of {MAX_RECORD_PARTS}"
    return None
