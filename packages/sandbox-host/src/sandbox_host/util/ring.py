"""The last few of something, for readers who come back for what is new."""

from collections import deque


class Ring[T]:
    """Keeps the newest items, and counts all that it has been given."""

    def __init__(self, size: int) -> None:
        """Start empty."""
        self._items: deque[tuple[int, T]] = deque(maxlen=size)
        self._count = 0

    def add(self, item: T) -> None:
        """Keep an item. One thread may add while another reads."""
        self._count += 1
        self._items.append((self._count, item))

    def since(self, number: int) -> list[tuple[int, T]]:
        """Return the items after the one of this number, each with its own."""
        return [each for each in self._items.copy() if each[0] > number]
