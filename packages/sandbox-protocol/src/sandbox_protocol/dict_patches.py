"""A dictionary that crosses again and again, with few of its values changed.

It goes whole at first, and whenever its keys change. In between, a patch in a line has
only the values that differ, under the text of their keys.
"""

from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, time, timedelta
from enum import Enum
from itertools import repeat
from math import isfinite
from types import NoneType
from typing import Any

import orjson

from .errors import ProtocolError
from .limits import MAX_LINE_BYTES, MAX_PATCHED_BYTES
from .list_splices import ListReader
from .messages.entities.entities_pb2 import Splice
from .records import acceptable, fitted
from .values import TAG, ValueCodec, ValueReader
from .values.reading import DOLLAR, SHORT_BYTES
from .values.shown import LABELS, mend_labels

_PLAIN = frozenset({NoneType, bool, int, str})
_FLAT = frozenset({frozenset, list, set, tuple})
# What is kept of these is the same as a value that is equal and of its class.
_COMPARED = frozenset({float, int, str, *_FLAT})
_NEVER_CHANGING = frozenset({date, datetime, float, time, timedelta})


class PatchWriter:
    """The sender's record of what its peer has of one dictionary."""

    __slots__ = ("_codec", "_kept", "_keys", "_on_cut", "_whole", "is_fixed")

    def __init__(self, codec: ValueCodec, on_cut: Callable[[str], None]) -> None:
        """Start with nothing sent. `on_cut` is told of values that are too large."""
        self._codec = codec
        self._on_cut = on_cut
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
            # This ran the values' own code.
            self.forget()
            return None
        if patch:
            self._whole = b""
        return patch

    def whole(self, keys: tuple[Any, ...], values: Collection[Any]) -> bytes | None:
        """Return the dictionary, unless the peer has it."""
        whole = dict(zip(keys, values, strict=True))
        data, cut = fitted(self._codec, whole)
        if cut:
            self._on_cut(cut)
        if data == self._whole:
            return None
        self.forget()
        self._whole = data
        if (
            not cut
            and len(data) + len(whole) * MAX_LINE_BYTES <= MAX_PATCHED_BYTES
            and TAG not in whole
            and all(map(isinstance, keys, repeat(str)))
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
        if cls in _FLAT and all(map(isinstance, value, repeat(str))):
            return cls(value)
        return self._encode(value)

    def _encode(self, value: Any) -> bytes:
        # Its patch counts towards the limit of depth.
        return self._codec.encode([value], lenient=True)[1:-1]


class PatchReader:
    """The receiver's copy of one dictionary."""

    __slots__ = ("_list", "_longest", "_reader", "size", "value")

    def __init__(self, reader: ValueReader) -> None:
        """Start empty."""
        self._reader = reader
        self.value: dict[str, Any] = {}
        """Each change makes a new one."""
        self.size = 0
        """At least the bytes that `value` would take whole, but for a long list."""
        self._longest = 0
        self._list: ListReader | None = None

    def replace(self, data: bytes) -> None:
        """Take the whole dictionary."""
        value = self._reader.decode_dict(acceptable(data))
        mend_labels(value)
        self.value = value | self._list.properties if self._list else value
        self.size, self._longest = len(data), 0

    def patch(self, patch: Any, line: bytes) -> None:
        """Take a patch, as JSON parsed from a line. The keys keep their class."""
        if (line_bytes := len(line)) > SHORT_BYTES or DOLLAR in line:
            patch = self._reader.finish(patch, line)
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
        if not LABELS.isdisjoint(patch):
            mend_labels(new)
        self.value = new

    def splice(self, splice: Splice) -> None:
        """Take a piece of the long list."""
        self._list = self._list or ListReader(self._reader)
        self._list.take(splice)
        self.value = self.value | self._list.properties
