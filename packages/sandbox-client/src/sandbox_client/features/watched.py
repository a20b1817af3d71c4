"""A table that tells of each change."""

from collections import UserDict
from collections.abc import Callable


class Watched[K, V](UserDict[K, V]):
    """Calls back with each key and its new value, or with None when it is removed."""

    def __init__(self, changed: Callable[[K, V | None], None]) -> None:
        """Start empty."""
        super().__init__()
        self._changed = changed

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self._changed(key, value)

    def __delitem__(self, key: K) -> None:
        super().__delitem__(key)
        self._changed(key, None)
