"""A dictionary that crosses again and again, with few of its values changed.

It goes whole at first, and whenever its keys change. In between, a patch in a line has
only the values that differ, under the text of their keys.
"""

from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta
from enum import Enum
from math import isfinite
from types import NoneType
from typing import Any

import orjson

from .errors import ProtocolError
from .limits import MAX_LINE_BYTES, MAX_PATCHED_BYTES
from .records import acceptable, sendable
from .values import TAG, ValueCodec

_PLAIN = frozenset({NoneType, bool, int, str})
_FLAT = frozenset({frozenset, list, set, tuple})
# What is kept of these is the same as a value that is equal and of its class.
_COMPARED = frozenset({float, int, str, *_FLAT})
_NEVER_CHANGING = frozenset({date, datetime, float, time, timedelta})


class PatchWriter:
    """The sender's record of what its peer has of one dictionary."""

    __slots__ = ("_codec", "_kept", "_keys", "_lenient", "_whole", "is_fixed")

    def __init__(self, codec: ValueCodec, *, lenient: bool = False) -> None:
        """Start with nothing sent."""
        self._codec = codec
        self._lenient = lenient
        self.forget()

    def forget(self) -> None:
        """Send the dictionary whole next time. Call this if a result was not sent."""
        self.is_fixed = False
        """Whether nothing can change inside the values that were last written."""
        self._keys: tuple[Any, ...] | None = None
        self._whole = b""
        # By the text of each key: the value, a copy of it, or its encoding.
        self._kept: dict[str, Any] = {}

    def patch(
        self, keys: tuple[Any, ...], values: Iterable[Any]
    ) -> dict[str, Any] | None:
        """Return the values that changed, for `orjson`, or None if it takes `whole`."""
        if keys != self._keys:
            return None
        kept, patch = self._kept, {}
        try:
            for (key, was), value in zip(kept.items(), values):  # noqa: B905
                if value is was:
                    continue
                cls = type(value)
                if cls is type(was) and cls in _COMPARED and value == was:
                    continue
                if cls in _PLAIN:
                    kept[key] = patch[key] = value
                    continue
                kept[key] = now = self._keep(value)
                if now is value and cls is float:
                    patch[key] = value
                elif type(now) is not bytes:
                    patch[key] = orjson.Fragment(self._encode(value))
                elif now != was:
                    patch[key] = orjson.Fragment(now)
        except Exception:  # noqa: BLE001
            # This ran the values' own code. If it fails again, `whole` says why.
            self.forget()
            return None
        if patch:
            self._whole = b""
        return patch

    def whole(self, keys: tuple[Any, ...], values: Collection[Any]) -> bytes | None:
        """Return the dictionary, unless the peer has it. May raise `EncodeError`."""
        whole = dict(zip(keys, values, strict=True))
        data = sendable(self._codec.encode(whole, lenient=self._lenient))
        if data == self._whole:
            return None
        self.forget()
        self._whole = data
        if (
            len(data) + len(whole) * MAX_LINE_BYTES <= MAX_PATCHED_BYTES
            and TAG not in whole
            and all(isinstance(key, str) for key in keys)
        ):
            self._keys, self.is_fixed = keys, True
            self._kept = {
                str.__str__(key): value if type(value) in _PLAIN else self._keep(value)
                for key, value in whole.items()
            }
        return data

    def _keep(self, value: Any) -> Any:
        cls = type(value)
        # The two zeros are equal, and yet not the same.
        if isinstance(value, Enum) or (cls is float and value and isfinite(value)):
            return value
        if cls not in _NEVER_CHANGING:
            self.is_fixed = False
        if cls in _FLAT and all(isinstance(each, str) for each in value):
            return cls(value)
        return self._encode(value)

    def _encode(self, value: Any) -> bytes:
        # It is two levels deep in its line, which counts towards the limit.
        return self._codec.encode([[value]], lenient=self._lenient)[2:-2]


class PatchReader:
    """The receiver's copy of one dictionary."""

    __slots__ = ("_codec", "_longest", "size", "value")

    def __init__(self, codec: ValueCodec) -> None:
        """Start empty."""
        self._codec = codec
        self.value: dict[str, Any] = {}
        """Each change makes a new one."""
        self.size = 0
        """At least the bytes that `value` would take whole."""
        self._longest = 0

    def replace(self, data: bytes) -> None:
        """Take the whole dictionary."""
        self.value = self._codec.decode_dict(acceptable(data))
        self.size, self._longest = len(data), 0

    def patch(self, patch: Any, line_bytes: int) -> None:
        """Take a patch from a line of this length. The keys keep their class."""
        old = self.value
        if type(patch) is not dict or len(new := old | patch) != len(old):
            raise ProtocolError("A patch is a dictionary of keys that were sent before")
        if line_bytes > self._longest:
            # Any of the values may have grown by as much as the longest line.
            size = self.size + len(old) * (line_bytes - self._longest)
            if size > MAX_PATCHED_BYTES:
                raise ProtocolError(
                    f"A value and its patches may be over {MAX_PATCHED_BYTES} bytes"
                )
            self.size, self._longest = size, line_bytes
        self.value = new
