"""What the processes below a keeper use."""

from contextlib import suppress

import psutil

from sandbox_protocol.footprint import memory_of
from sandbox_protocol.limits import MIB
from sandbox_protocol.messages.keeper_pb2 import Exceeded, Usage


class Meter:
    """Measures this process's descendants, but for those it has already."""

    def __init__(self) -> None:
        """Note the processes that are none of the child's."""
        self._others = set(psutil.Process().children())
        self._pids: list[int] = []
        self._below: list[psutil.Process] = []
        self.base: int | None = None
        """What the child held once it had loaded the runtime."""

    def note_base(self, child: int) -> None:
        """Count only the memory that is added from here on."""
        with suppress(psutil.Error):
            self.base = memory_of([psutil.Process(child)], psutil.Error)

    def measure(self) -> Usage:
        """Return what they use now."""
        # Finding descendants reads every process on the machine.
        if (pids := psutil.pids()) != self._pids:
            below = psutil.Process().children(recursive=True)
            self._pids = pids
            self._below = [each for each in below if each not in self._others]
        usage = Usage(processes=len(self._below))
        for process in self._below:
            with suppress(psutil.Error):
                usage.threads += process.num_threads()
                usage.files += process.num_fds()
        if self.base is not None:
            usage.memory = memory_of(self._below, psutil.Error, self.base) // MIB
        return usage


def excess(usage: Usage, limits: Usage) -> Exceeded | None:
    """Return a resource that is over its limit, if any is."""
    # Processes come first, since many of them use much of all else.
    for field, limit in reversed(limits.ListFields()):
        if (used := getattr(usage, field.name)) > limit:
            return Exceeded(resource=field.name, used=used)
    return None
