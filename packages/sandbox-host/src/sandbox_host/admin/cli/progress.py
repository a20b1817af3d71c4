"""Shows that a slow command is at work."""

import sys
from threading import Event, Thread
from typing import Self

# A quicker command prints nothing but its answer.
_PATIENCE_SECONDS = 0.8


class Progress:
    """A line on the standard error. In a terminal it gains dots, and is wiped."""

    def __init__(self, *, is_wanted: bool) -> None:
        """Show nothing yet."""
        self._is_terminal = sys.stderr.isatty()
        self._done = Event()
        # A program may be reading both streams as one.
        is_data = "--json" in sys.argv and not self._is_terminal
        self._thread = Thread(target=self._show) if is_wanted and not is_data else None

    def __enter__(self) -> Self:
        """Begin to wait."""
        if self._thread:
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """End the line."""
        self.end()

    def end(self) -> None:
        """Make way for other output."""
        self._done.set()
        if self._thread:
            self._thread.join()

    def _show(self) -> None:
        if self._done.wait(_PATIENCE_SECONDS):
            return
        _write("Working..." if self._is_terminal else "Working...\n")
        if self._is_terminal:
            while not self._done.wait(1):
                _write(".")
            _write("\r\x1b[K")


def _write(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
