"""What the processes below a keeper use."""

from contextlib import suppress
import resource
import sys
import time

import psutil

from sandbox_protocol.footprint import memory_of
from sandbox_protocol.limits import MIB
from sandbox_protocol.messages.keeper_pb2 import Exceeded, Usage

from .descendants import Descendants

# Two groups can come by the same user, as in two homes on one machine.
_LEAST_TASKS = 1024


class UsageMeter:
    """Measures this process's descendants, but for those it has already."""

    def __init__(self) -> None:
        """Note the processes that are none of the child's."""
        self._descendants = Descendants()
        self._usage = Usage()
        self._pids: list[int] = []
        self._clocks: list[int] | None = None
        self.base: int | None = None
        """What the child held once it had loaded the runtime."""

    def note_base(self, child: int) -> None:
        """Count only the memory that is added from here on."""
        with suppress(psutil.Error):
            self.base = memory_of([psutil.Process(child)], psutil.Error)

    def processes(self) -> list[psutil.Process]:
        """Return those that there are now."""
        return self._descendants.find()

    def measure(self) -> Usage:
        """Return what they use now."""
        # Processes that have not run have taken nothing, and started no other.
        clocks = _processor_times(self._pids)
        if clocks and clocks == self._clocks:
            return self._usage
        below = self.processes()
        pids = [each.pid for each in below]
        self._pids, self._clocks = pids, clocks if pids == self._pids else None
        self._usage = usage = Usage(processes=len(below))
        for process in below:
            with suppress(psutil.Error):
                usage.threads += process.num_threads()
                usage.files += process.num_fds()
        if self.base is not None:
            usage.memory = memory_of(below, psutil.Error, self.base) // MIB
        return usage


def _processor_times(pids: list[int]) -> list[int] | None:
    """Return the nanoseconds that each process has run, if the kernel tells."""
    if sys.platform == "linux":
        with suppress(OSError):
            # This is the id that `clock_getcpuclockid` gives, which Python lacks.
            return [time.clock_gettime_ns(~pid << 3 | 2) for pid in pids]
    return None


def excess(usage: Usage, limits: Usage) -> Exceeded | None:
    """Return a resource that is over its limit, if any is."""
    # Processes come first, since many of them use much of all else.
    for field, limit in reversed(limits.ListFields()):
        if (used := getattr(usage, field.name)) > limit:
            return Exceeded(resource=field.name, used=used)
    return None


def cap_tasks(limits: Usage) -> None:
    """Have the kernel stop a burst of processes or threads between two measurements.

    It counts all of a user's, so this is for a process with a user of its own.
    """
    # A leak passes its limit, and so is named, before starting one more fails.
    most = max(2 * (limits.threads + limits.processes), _LEAST_TASKS)
    hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    if hard == resource.RLIM_INFINITY or most < hard:
        resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
