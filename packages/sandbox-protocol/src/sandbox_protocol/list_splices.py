"""A list that may be long, and changes a little at a time: the items of a to-do list.

Only the run of items that has changed crosses, in pieces. So a change costs main next
to nothing, and the first sending holds up nothing else.
"""

from collections.abc import Callable, Iterator, Sequence
import dataclasses
from functools import lru_cache
from operator import attrgetter
from typing import Any, Final

from .errors import EncodeError, ProtocolError
from .limits import CHUNK_BYTES, MAX_LIST_BYTES, MAX_LIST_ITEMS, MAX_PIECE_ITEMS
from .messages.entities.entities_pb2 import Splice
from .records import acceptable, sendable
from .values import ValueCodec, ValueReader

LONG_PROPERTY: Final = "todo_items"

_TOO_LONG = (
    f"A list is over the limit of {MAX_LIST_ITEMS} items or {MAX_LIST_BYTES} bytes"
)


class ListWriter:
    """The sender's record of what its peer has of one list."""

    def __init__(self, codec: ValueCodec) -> None:
        """Start with nothing sent, which stands for None."""
        self._codec = codec
        self._is_none = True
        self._contents: list[Any] = []
        self._sizes: list[int] = []

    def splices(self, items: Sequence[Any] | None) -> list[Splice]:
        """Return what makes the peer's list like this one, or raise `EncodeError`."""
        is_none, items = items is None, list(items or ())
        if len(items) > MAX_LIST_ITEMS:
            raise EncodeError(_TOO_LONG)
        old, new = self._contents, [self._content(each) for each in items]
        start = _alike(old, new)
        if start == len(old) == len(new) and is_none == self._is_none:
            return []
        tail = _alike(old[start:][::-1], new[start:][::-1])
        stop = len(old) - tail
        run = [sendable(self._encode(each)) for each in items[start : len(new) - tail]]
        sizes = [*self._sizes[:start], *map(len, run), *self._sizes[stop:]]
        if sum(sizes) > MAX_LIST_BYTES:
            raise EncodeError(_TOO_LONG)
        self._is_none, self._contents, self._sizes = is_none, new, sizes
        splices = []
        for piece in _pieces(run):
            splices.append(Splice(start=start, stop=stop, items=b"\n".join(piece)))
            start = stop = start + len(piece)
        splices[-1].is_last, splices[-1].is_none = True, is_none
        return splices

    def _encode(self, item: Any) -> bytes:
        return self._codec.encode(item, lenient=True)

    def _content(self, item: Any) -> Any:
        """Return what an item is compared by. Encoding each would take far longer."""
        cls: type = type(item)
        return (_fields_getter(cls) or self._encode)(item)


class ListReader:
    """The receiver's copy of one list."""

    def __init__(self, reader: ValueReader) -> None:
        """Start empty."""
        self._decode = reader.decode
        self.properties: dict[str, Any] = {}
        """The property, as of the last change that is whole."""
        self._items: list[Any] = []
        self._sizes: list[int] = []
        self._size = 0

    def take(self, splice: Splice) -> None:
        """Apply a splice."""
        start, stop, data = splice.start, splice.stop, acceptable(splice.items)
        piece = data.split(b"\n", MAX_PIECE_ITEMS) if data else []
        if not start <= stop <= len(self._items) or len(piece) > MAX_PIECE_ITEMS:
            raise ProtocolError(
                f"A splice puts up to {MAX_PIECE_ITEMS} items within its list"
            )
        sizes = [*map(len, piece)]
        size = self._size - sum(self._sizes[start:stop]) + sum(sizes)
        count = len(self._items) - (stop - start) + len(piece)
        if size > MAX_LIST_BYTES or count > MAX_LIST_ITEMS:
            raise ProtocolError(_TOO_LONG)
        self._items[start:stop] = [self._decode(each) for each in piece]
        self._sizes[start:stop], self._size = sizes, size
        if splice.is_last:
            items = None if splice.is_none else self._items.copy()
            self.properties = {LONG_PROPERTY: items}


@lru_cache(maxsize=64)
def _fields_getter(cls: type) -> Callable[[Any], Any] | None:
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    return attrgetter(*(each.name for each in fields)) if fields else None


def _alike(old: list[Any], new: list[Any]) -> int:
    """Return how many items two lists have in common at their start."""
    differing = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _pieces(run: list[bytes]) -> Iterator[list[bytes]]:
    """Give at least one piece, which may be empty."""
    piece: list[bytes] = []
    size = 0
    for item in run:
        if piece and (size + len(item) > CHUNK_BYTES or len(piece) == MAX_PIECE_ITEMS):
            yield piece
            piece, size = [], 0
        piece.append(item)
        size += len(item) + 1
    yield piece
