"""Keeps one kind of change to new rows from the child while it adds a long list.

At an entity's first state, main notes in its row whether Assist sees it. Nothing in the
child acts on that, and copying it is a tenth of all that adding an entity takes.
"""

import asyncio
from collections.abc import Callable, Hashable

from sandbox_protocol.limits import MESSAGES_PER_TURN

from ...model.limits import MAX_ROWS

# A list is over once no row has been ordered or got its note for this long. A
# child that takes in main's answers sends nothing meanwhile, for 50 ms on a fast core.
_QUIET_SECONDS = 0.25


class LateNotes[K: Hashable]:
    """The rows of the list that is being added, and those of them that have a note."""

    def __init__(self, send: Callable[[K], None]) -> None:
        """Have `send` copy each row that has a note, once the list is over."""
        self._send = send
        self._ordered: set[K] = set()
        self._held: list[K] = []
        self._is_under_way = False
        self._timer: asyncio.TimerHandle | None = None

    def expect(self, key: K) -> None:
        """Count a row as part of the list."""
        if len(self._ordered) + len(self._held) < MAX_ROWS:
            self._ordered.add(key)
        self._is_under_way = True
        if self._timer is None:
            self._wait(_QUIET_SECONDS)

    def hold(self, key: K) -> bool:
        """Return whether a row's note will be sent later."""
        if key not in self._ordered:
            return False
        self._ordered.remove(key)
        self._held.append(key)
        self._is_under_way = True
        return True

    def close(self) -> None:
        """Send no more."""
        if self._timer:
            self._timer.cancel()

    def _wait(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._on_time)

    def _on_time(self) -> None:
        self._timer = None
        if self._is_under_way:
            self._is_under_way = False
            self._wait(_QUIET_SECONDS)
            return
        self._ordered.clear()
        for _ in range(min(len(self._held), MESSAGES_PER_TURN)):
            self._send(self._held.pop())
        if self._held:
            self._wait(0)
