"""What main's copy may still take in one round. Both sides keep this account."""

from collections.abc import Iterable, Mapping
import os

from ..limits import MAX_FOLDER_NAMES, MAX_FOLDER_PATHS_CHARS, NAME_BYTES
from ..messages.remote.folders_pb2 import Item, Opening
from .listing import Found


class Room:
    """The client leaves out what does not fit, and main refuses it."""

    def __init__(self, opening: Opening, found: Mapping[str, Found]) -> None:
        """Start from what main's copy holds."""
        self._sizes = {k: max(v.size, NAME_BYTES) for k, v in found.items()}
        self._spare = opening.quota - sum(self._sizes.values())
        self._free = opening.free
        self._spare_chars = MAX_FOLDER_PATHS_CHARS - sum(map(len, found))

    def admit(self, items: Iterable[Item]) -> bool:
        """Return whether a batch may be sent. It needs room beside the old files."""
        sizes = _sizes(items)
        more_names = sum(bool(v) - (k in self._sizes) for k, v in sizes.items())
        if (
            sum(sizes.values()) > self._free
            or self._growth(sizes) > max(self._spare, 0)
            or len(self._sizes) + more_names > MAX_FOLDER_NAMES
            or self._more_chars(sizes) > max(self._spare_chars, 0)
        ):
            return False
        self._free -= sum(sizes.values())
        return True

    def keep(self, items: Iterable[Item]) -> None:
        """Count a batch that has come whole."""
        self._spare -= self._growth(sizes := _sizes(items))
        self._spare_chars -= self._more_chars(sizes)
        for path, size in sizes.items():
            if size:
                self._sizes[path] = size
            else:
                self._sizes.pop(path, None)

    def _more_chars(self, sizes: Mapping[str, int]) -> int:
        return sum(len(k) * (bool(v) - (k in self._sizes)) for k, v in sizes.items())

    def _growth(self, sizes: Mapping[str, int]) -> int:
        return sum(size - self._sizes.get(path, 0) for path, size in sizes.items())


def _sizes(items: Iterable[Item]) -> dict[str, int]:
    return {
        os.fsdecode(each.path): max(each.size, NAME_BYTES)
        if each.kind != Item.KIND_ABSENT
        else 0
        for each in items
    }
