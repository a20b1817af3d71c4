"""A rate, with room for a burst."""

from time import monotonic

from .limits import LOG_BURST, LOG_RECORD_CHARS, LOG_RECORDS_PER_SECOND


class LogAllowance:
    """Says which log records fit in the rate."""

    def __init__(self) -> None:
        """Start with room for a whole burst."""
        self._room = float(LOG_BURST)
        self._at = monotonic()

    def take(self, chars: int = 0) -> bool:
        """Return whether a record fits. A long one is paid for by those after it."""
        now = monotonic()
        earned = (now - self._at) * LOG_RECORDS_PER_SECOND
        self._room, self._at = min(self._room + earned, LOG_BURST), now
        if self._room < 1:
            return False
        self._room -= 1
        self.charge(chars)
        return True

    def charge(self, chars: int) -> None:
        """Count the length of a record that was taken before it was formatted."""
        self._room -= chars // LOG_RECORD_CHARS
