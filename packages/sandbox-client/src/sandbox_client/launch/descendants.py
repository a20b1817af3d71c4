"""Finds the processes below this one, without reading all on the machine each time."""

from contextlib import suppress
import os
import sys

import psutil


class Descendants:
    """Looks at each process once. None ever comes to be below another later."""

    def __init__(self) -> None:
        """Know none yet."""
        self._inodes: dict[int, int] = {}
        # Each process whose place is known, with None if that is not below this one.
        self._known: dict[int, psutil.Process | None] = {}

    def find(self) -> list[psutil.Process]:
        """Return those that there are now."""
        if sys.platform != "linux":
            return psutil.Process().children(recursive=True)
        # A process that takes over an id gets another inode.
        with os.scandir("/proc") as entries:
            inodes = {int(e.name): e.inode() for e in entries if e.name.isdecimal()}
        if inodes != self._inodes or len(inodes) != len(self._known):
            same = {pid for pid, _ in inodes.items() & self._inodes.items()}
            self._known = {k: v for k, v in self._known.items() if k in same}
            self._inodes = inodes
            self._place(inodes.keys() - self._known.keys())
        return [*filter(None, self._known.values())]

    def _place(self, pids: set[int]) -> None:
        """Place these as their parents are. One whose parent has just ended waits."""
        own, known, new = os.getpid(), self._known, {}
        for pid in pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                # One that is just ending shows no parent, like the machine's first.
                if (parent := process.ppid()) or process.is_running():
                    new[pid] = process, parent
        if new.pop(own, None):
            known[own] = None
        while ready := [k for k, (_, up) in new.items() if up in known or not up]:
            for pid in ready:
                process, parent = new.pop(pid)
                known[pid] = process if parent == own or known.get(parent) else None
