"""Puts main before a sandbox's processes, when they compete for a core."""

import os
from pathlib import Path

# Main then gets three times a child's share of a busy core.
_NICENESS = 5


def give_way() -> None:
    """Lower this process's priority."""
    os.nice(_NICENESS)


class Sessions:
    """Lowers sessions, since some kernels share a core between those alone.

    Linux lets only root do that more than ten times a second. So it falls to the
    keeper, and not to a confined child, and may take several tries.
    """

    def __init__(self) -> None:
        """Start with none to lower."""
        self._due: list[int] = []

    def lower(self, *pids: int) -> None:
        """Lower the sessions of these processes, and any that had to wait."""
        self._due = [pid for pid in (*self._due, *pids) if _must_wait(pid)]


def _must_wait(pid: int) -> bool:
    try:
        with Path(f"/proc/{pid}/autogroup").open("r+b", buffering=0) as file:
            # Without blocking, this gives None.
            return file.write(b"%d" % _NICENESS) is None
    except OSError:
        return False
