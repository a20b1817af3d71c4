"""A dictionary that crosses again and again, with few of its values changed.

It goes whole at first, and whenever its keys change. In between, a patch has only the
values that differ, under the text of their keys. The receiver cannot tell how much a
patch replaces, so both sides count each one's bytes as if it only added.
"""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from enum import Enum
from itertools import compress, count
from operator import is_, is_not
from types import NoneType
from typing import Any, Final

import orjson

from .errors import ProtocolError
from .limits import MAX_PATCHED_BYTES
from .records import acceptable, sendable
from .values import TAG, ValueCodec

UNCHANGED: Final = (None, None)

# One of these is as it was if it is the same object. Any other may have changed inside.
_FIXED = frozenset({NoneType, bool, date, datetime, float, int, str, time, timedelta})
_AS_IS = frozenset({NoneType, bool})
_FLAT = frozenset({frozenset, list, set, tuple})
_CHANGEABLE = object()
# The receiver paces by the size that it counts, which so stays near the real one.
_PATCHES_PER_WHOLE = 4


def _is_fixed(value: Any) -> bool:
    return type(value) in _FIXED or isinstance(value, Enum)


class PatchWriter:
    """The sender's record of what its peer has of one dictionary."""

    __slots__ = (
        "_codec",
        "_items",
        "_kept",
        "_keys",
        "_lenient",
        "_limit",
        "_room",
        "_whole",
        "is_fixed",
    )

    def __init__(self, codec: ValueCodec, limit: int, *, lenient: bool = False) -> None:
        """Start with nothing sent. `limit` is the peer's, or 0 if it takes no patch."""
        self._codec = codec
        self._limit = limit
        self._lenient = lenient
        self.forget()

    def forget(self) -> None:
        """Send the dictionary whole next time. Call this if a result was not sent."""
        self.is_fixed = False
        """Whether nothing can change inside the values that were last written."""
        self._keys: tuple[Any, ...] | None = None
        self._whole = b""
        self._room = 0
        # By place: each value, or its class and items, and its encoding if known.
        self._kept: list[Any] = []
        self._items: list[bytes] = []

    def write(
        self, keys: tuple[Any, ...], values: Sequence[Any]
    ) -> tuple[bytes | None, bytes | None]:
        """Return the whole dictionary, or a patch, or `UNCHANGED`.

        This may raise `EncodeError`.
        """
        if keys == self._keys:
            kept, changed = self._kept, []
            for place in compress(count(), map(is_not, values, kept, strict=False)):
                value, was = values[place], kept[place]
                if (
                    type(was) is tuple
                    and type(value) is was[0]
                    and len(value) == len(was[1])
                    and all(map(is_, value, was[1], strict=False))
                ):
                    continue
                kept[place] = value if type(value) in _FIXED else self._keep(value)
                if (item := self._item(keys[place], value)) != self._items[place]:
                    self._items[place] = item
                    changed.append(item)
            if not changed:
                return UNCHANGED
            patch = b"{%b}" % b",".join(changed)
            self._room -= len(patch)
            if self._room >= 0:
                return None, patch
        whole = self._write_whole(dict(zip(keys, values, strict=True)))
        return (whole, None) if whole else UNCHANGED

    def _write_whole(self, whole: dict[Any, Any]) -> bytes | None:
        data = sendable(self._codec.encode(whole, lenient=self._lenient))
        if data == self._whole:
            return None
        self.forget()
        self._room = min(self._limit - len(data), _PATCHES_PER_WHOLE * len(data))
        if (
            self._room < len(data)
            or TAG in whole
            or not all(isinstance(key, str) for key in whole)
        ):
            self._whole = data
            return data
        self._keys, self.is_fixed = tuple(whole), True
        self._kept = kept = [*map(self._keep, whole.values())]
        self._items = [
            self._item(key, value) if each is _CHANGEABLE else b""
            for each, (key, value) in zip(kept, whole.items(), strict=True)
        ]
        return data

    def _keep(self, value: Any) -> Any:
        if _is_fixed(value):
            return value
        self.is_fixed = False
        if type(value) in _FLAT and all(map(_is_fixed, value)):
            return type(value), tuple(value)
        return _CHANGEABLE

    def _item(self, key: str, value: Any) -> bytes:
        item = {str.__str__(key): value}
        if (cls := type(value)) in _AS_IS or (cls is int and value.bit_length() < 64):
            return orjson.dumps(item)[1:-1]
        return self._codec.encode(item, lenient=self._lenient)[1:-1]


class PatchReader:
    """The receiver's copy of one dictionary."""

    __slots__ = ("_codec", "size", "value")

    def __init__(self, codec: ValueCodec) -> None:
        """Start empty."""
        self._codec = codec
        self.value: dict[str, Any] = {}
        """Each change makes a new one."""
        self.size = 0
        """At least the bytes that `value` would take whole."""

    def replace(self, data: bytes) -> None:
        """Take the whole dictionary."""
        self.value = self._codec.decode_dict(acceptable(data))
        self.size = len(data)

    def patch(self, data: bytes) -> None:
        """Take a patch. The keys keep their class."""
        if (size := self.size + len(data)) > MAX_PATCHED_BYTES:
            raise ProtocolError(
                f"A value and its patches are over {MAX_PATCHED_BYTES} bytes"
            )
        self.value = self.value | self._codec.decode_dict(data)
        self.size = size
