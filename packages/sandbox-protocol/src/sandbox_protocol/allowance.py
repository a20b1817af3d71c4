"""A rate, with room for a burst."""

import asyncio
from time import monotonic

from .limits import LOG_BURST, LOG_RECORD_CHARS, LOG_RECORDS_PER_SECOND


class Allowance:
    """Room that each use takes some of, and that comes back at a steady rate."""

    def __init__(self, per_second: float, burst: float) -> None:
        """Start with room for a whole burst."""
        self._per_second = per_second
        self._room = self._burst = burst
        self._at = monotonic()

    async def async_wait(self, cost: float = 1) -> None:
        """Take room, and wait until there has been enough for it."""
        self._room = self._refill() - cost
        if self._room < 0:
            await asyncio.sleep(-self._room / self._per_second)

    def has_room(self) -> bool:
        """Take room for one use if there is any, and return whether there was."""
        if has_room := self._refill() >= 1:
            self._room -= 1
        return has_room

    def _refill(self) -> float:
        now = monotonic()
        earned = (now - self._at) * self._per_second
        self._room, self._at = min(self._room + earned, self._burst), now
        return self._room


class LogAllowance(Allowance):
    """Says which log records fit in the rate. The others are left out."""

    def __init__(self) -> None:
        """Start with room for a whole burst."""
        super().__init__(LOG_RECORDS_PER_SECOND, LOG_BURST)

    def take(self, chars: int = 0) -> bool:
        """Return whether a record fits. A long one is paid for by those after it."""
        if not self.has_room():
            return False
        self.charge(chars)
        return True

    def charge(self, chars: int) -> None:
        """Count the length of a record that was taken before it was formatted."""
        self._room -= chars // LOG_RECORD_CHARS
