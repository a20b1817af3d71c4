"""What the processes below a keeper use."""

from contextlib import suppress
from pathlib import Path
import re

import psutil

from sandbox_protocol.limits import KIB, MIB
from sandbox_protocol.messages.keeper_pb2 import Exceeded, Usage

_SWAPPED = re.compile(rb"^VmSwap:\s*(\d+)", re.MULTILINE)


class Meter:
    """Measures this process's descendants, but for those it has already."""

    def __init__(self) -> None:
        """Note the processes that are none of the child's."""
        self._others = set(psutil.Process().children())
        self._pids: list[int] = []
        self._below: list[psutil.Process] = []

    def measure(self) -> Usage:
        """Return what they use now."""
        # Finding descendants reads every process on the machine.
        if (pids := psutil.pids()) != self._pids:
            below = psutil.Process().children(recursive=True)
            self._pids = pids
            self._below = [each for each in below if each not in self._others]
        usage, memory = Usage(processes=len(self._below)), 0
        for process in self._below:
            with suppress(psutil.Error):
                memory += process.memory_info().rss + _swapped(process.pid)
                usage.threads += process.num_threads()
                usage.files += process.num_fds()
        usage.memory = memory // MIB
        return usage


def _swapped(pid: int) -> int:
    """Return the bytes in swap, which is where a leak goes first."""
    with suppress(OSError):
        if found := _SWAPPED.search(Path(f"/proc/{pid}/status").read_bytes()):
            return int(found[1]) * KIB
    return 0


def excess(usage: Usage, limits: Usage) -> Exceeded | None:
    """Return a resource that is over its limit, if any is."""
    # Processes come first, since many of them use much of all else.
    for field, limit in reversed(limits.ListFields()):
        if (used := getattr(usage, field.name)) > limit:
            return Exceeded(resource=field.name, used=used)
    return None
