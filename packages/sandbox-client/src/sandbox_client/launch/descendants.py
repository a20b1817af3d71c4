"""Finds the processes below this one, without reading all on the machine each time."""

from contextlib import suppress
import os
from pathlib import Path
import re
import sys

import psutil

_FORKS = re.compile(rb"^processes ([1-9]\d*)", re.MULTILINE)


class Descendants:
    """Looks at each process once. None ever comes to be below another later."""

    def __init__(self) -> None:
        """Leave out those that there are already."""
        self._forks = _forks()
        self._inodes = _inodes()
        # Each process whose place is known, with None if that is not below this one.
        self._known: dict[int, psutil.Process | None] = dict.fromkeys(self._inodes)

    def find(self) -> list[psutil.Process]:
        """Return those that there are now."""
        if sys.platform != "linux":
            below = psutil.Process().children(recursive=True)
            return [each for each in below if each.pid not in self._inodes]
        forks = _forks()
        if forks and forks == self._forks and len(self._inodes) == len(self._known):
            below = [*filter(None, self._known.values())]
            return [each for each in below if os.access(f"/proc/{each.pid}", os.F_OK)]
        inodes = _inodes()
        same = {pid for pid, _ in inodes.items() & self._inodes.items()}
        self._known = {k: v for k, v in self._known.items() if k in same}
        self._forks, self._inodes = forks, inodes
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


def _inodes() -> dict[int, int]:
    """Return each process's folder. One that takes over an id gets another inode."""
    if sys.platform != "linux":
        return dict.fromkeys(psutil.pids(), 0)
    with os.scandir("/proc") as entries:
        return {int(e.name): e.inode() for e in entries if e.name.isdecimal()}


def _forks() -> bytes | None:
    """Return how many processes and threads the machine has begun, if it counts."""
    with suppress(OSError):
        if found := _FORKS.search(Path("/proc/stat").read_bytes()):
            return found[1]
    return None
