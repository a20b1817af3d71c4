"""Tells a process that is slow from one that is stuck, by what the kernel shows.

Time is counted in ticks and not read from a clock, so a stall of main's own loop, or a
suspended machine, is one tick however long it lasts. A tick counts for less if the
machine held the process up. It never counts for nothing, so every wait ends.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
import sys

import psutil

from ...model.limits import FAIR_SHARE, PATIENCE, WORKING_SHARE

TICKS = 10
"""In any time that is counted."""

_WANTING = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)

type Count = Callable[[float], Awaitable[float]]
"""Given the seconds of a tick that has just ended, returns what part of it counts."""


@dataclass(slots=True)
class _Tick:
    """What some processes have done since the last look."""

    share: float = 0
    """Of one core."""
    has_moved_data: bool = False
    is_waiting: bool = False
    """Whether they want the processor, the disk or main right now."""

    @property
    def served(self) -> float:
        part = self.share / FAIR_SHARE if self.is_waiting else 1
        return min(max(part, 1 / PATIENCE), 1)


class Pace:
    """Follows some processes through one wait. Off Linux it sees none."""

    def __init__(
        self,
        pids: Callable[[], Iterable[int]],
        waits_for_main: Callable[[], bool] = bool,
    ) -> None:
        """Take what names the processes at each look, which may block."""
        self._pids = pids
        self._waits_for_main = waits_for_main
        self._used: dict[int, tuple[float, int]] = {}

    async def async_served(self, seconds: float) -> float:
        """Count a tick in which they slept, or had their share of the machine.

        This is for an integration's code, which may spin for ever.
        """
        return (await self._async_look(seconds)).served

    async def async_stalled(self, seconds: float) -> float:
        """Count a tick in which they did nothing, and little of any other.

        This is for work that is long on a slow machine, but has an end.
        """
        tick = await self._async_look(seconds)
        if tick.is_waiting or tick.has_moved_data or tick.share >= WORKING_SHARE:
            return tick.served / PATIENCE
        return 1

    async def _async_look(self, seconds: float) -> _Tick:
        tick = _Tick()
        if sys.platform == "linux":
            # There may be no thread to be had.
            with suppress(RuntimeError):
                tick = await asyncio.to_thread(self._look, seconds)
        tick.is_waiting |= self._waits_for_main()
        return tick

    def _look(self, seconds: float) -> _Tick:
        tick, before, self._used = _Tick(), self._used, {}
        for pid in self._pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                self._used[pid] = cpu, data = sum(process.cpu_times()[:4]), _io(process)
                old_cpu, old_data = before.get(pid, (0, 0))
                tick.share += (cpu - old_cpu) / seconds
                tick.has_moved_data |= data != old_data
                tick.is_waiting |= any(each in _WANTING for each in _states(process))
        return tick


def _io(process: psutil.Process) -> int:
    # Not every kernel counts this, or shows it to another user.
    with suppress(psutil.AccessDenied, AttributeError):
        counters = process.io_counters()
        return int(counters.read_bytes + counters.write_bytes)
    return 0


def _states(process: psutil.Process) -> Iterator[str]:
    for thread in process.threads():
        with suppress(psutil.NoSuchProcess):
            yield psutil.Process(thread.id).status()


def family(pid: int | None, *, recursive: bool = True) -> list[int]:
    """Return a process and those below it, if there is one. This blocks."""
    if pid:
        with suppress(psutil.Error):
            below = psutil.Process(pid).children(recursive)
            return [pid, *(each.pid for each in below)]
    return []


@asynccontextmanager
async def deadline(seconds: float, count: Count) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but with the time as a `Pace` counts it."""

    async def run_out() -> None:
        tick, counted = seconds / TICKS, 0.0
        while counted < TICKS:
            await asyncio.sleep(tick)
            counted += await count(tick)
        timeout.reschedule(0)

    async with asyncio.timeout(None) as timeout:
        counting = asyncio.create_task(run_out())
        try:
            yield
        finally:
            counting.cancel()
