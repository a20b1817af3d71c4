"""Which of a new process's first states are shown. There is no I/O here.

An integration that starts passes through `unavailable`, `unknown`, and defaults or
older values. None of that has happened in the home, so no trigger may see it.
"""

from collections import deque

from homeassistant.const import STATE_UNAVAILABLE, STATE_UNKNOWN

from ...model.limits import MAX_HELD_STATES

_BLANK = (STATE_UNAVAILABLE, STATE_UNKNOWN)

# Their state is the time at which something last happened.
_TIMED = frozenset(
    {"ai_task", "button", "conversation", "event", "notify", "scene", "stt", "tts"}
)


class Settling[T]:
    """Follows one entity. Each method returns the writes that are to be shown now."""

    def __init__(self, domain: str, shown: str, *, is_held: bool) -> None:
        """Take the state that main shows. While held, the set-up is under way."""
        self._is_timed = domain in _TIMED
        self._shown = shown
        self._held: deque[tuple[str, T]] | None = (
            deque(maxlen=MAX_HELD_STATES) if is_held else None
        )
        self._withheld: tuple[str, T] | None = None
        self.is_connected = False
        """Whether a state of the new process has been shown."""
        self.is_over = False
        """Whether it has really changed since, so that all else is real too."""

    def add(self, state: str, write: T) -> list[T]:
        """Take the next write."""
        if self._is_passing(state):
            self._withheld = (state, write)
            return []
        self._withheld = None
        if self._held is not None:
            self._held.append((state, write))
            return []
        return self._show([(state, write)])

    def release(self) -> list[T]:
        """Note that the set-up has ended."""
        held, self._held = list(self._held or ()), None
        states = [state for state, _ in held]
        if self._shown in states and self._shown not in _BLANK:
            # It has caught up there, so a pulse after that is real.
            first = states.index(self._shown)
            while states[first + 1 : first + 2] == [self._shown]:
                first += 1
            held = held[first:]
        elif not self._is_timed:
            held = held[-1:]
        writes = self._show(held)
        # What came after a real change is real too.
        return writes + self._take_withheld() if self.is_over else writes

    def end(self) -> list[T]:
        """Note that the time is up, so that what is withheld is how things stand."""
        writes = self.release() + self._take_withheld()
        self.is_over = True
        return writes

    def _take_withheld(self) -> list[T]:
        if (withheld := self._withheld) is None:
            return []
        self._withheld = None
        # A time that is older, or none, would be taken for an event.
        is_false = self._is_timed and STATE_UNAVAILABLE not in (
            withheld[0],
            self._shown,
        )
        return [] if is_false else [withheld[1]]

    def _show(self, writes: list[tuple[str, T]]) -> list[T]:
        self.is_connected |= bool(writes)
        self.is_over |= any(state != self._shown for state, _ in writes)
        return [write for _, write in writes]

    def _is_passing(self, state: str) -> bool:
        if self.is_over or state == self._shown:
            return False
        is_older = self._is_timed and self._shown not in _BLANK and state < self._shown
        return is_older or state in _BLANK
