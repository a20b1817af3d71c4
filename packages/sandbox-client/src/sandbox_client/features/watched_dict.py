"""Tables that tell of each change."""

from collections import UserDict
from collections.abc import Callable


class WatchedDict[K, V](UserDict[K, V]):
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


class WatchedList[T](list[T]):
    """Calls back with each item that is appended or removed."""

    def __init__(
        self, added: Callable[[T], None], removed: Callable[[T], None] = lambda _: None
    ) -> None:
        """Start empty."""
        super().__init__()
        self._added = added
        self._removed = removed

    def append(self, item: T) -> None:
        """Add an item."""
        super().append(item)
        self._added(item)

    def remove(self, item: T) -> None:
        """Remove an item."""
        super().remove(item)
        self._removed(item)
