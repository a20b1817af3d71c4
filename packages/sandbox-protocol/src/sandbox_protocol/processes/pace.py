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

from ..limits import FAIR_SHARE, PATIENCE, WORKING_SHARE
from ..messages.keeper_pb2 import Sample

TICKS = 10
"""In any time that is counted."""

_WANTING = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_NOTHING = Sample()

type Weight = Callable[[float], Awaitable[float]]
"""Given the seconds of a tick that has just ended, returns what part of it counts."""
type Look = Callable[[], Awaitable[Iterable[Sample]]]
"""Returns what the kernel shows of some processes, on whichever machine they are."""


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

    def __init__(self, look: Look, waits_for_main: Callable[[], bool] = bool) -> None:
        """No time counts while a look waits, as it does for a network that is cut."""
        self._look = look
        self._waits_for_main = waits_for_main
        self._seen: dict[int, Sample] = {}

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
        tick, before = _Tick(), self._seen
        self._seen = {each.pid: each for each in await self._look()}
        for pid, sample in self._seen.items():
            old = before.get(pid, _NOTHING)
            tick.share += (sample.cpu_seconds - old.cpu_seconds) / seconds
            tick.has_moved_data |= sample.io_bytes != old.io_bytes
            tick.is_waiting |= sample.is_waiting
        tick.is_waiting |= self._waits_for_main()
        return tick


async def async_sample(pids: Callable[[], Iterable[int]]) -> list[Sample]:
    """Look at processes on this machine. What names them may block."""
    if sys.platform == "linux":
        # There may be no thread to be had.
        with suppress(RuntimeError):
            return await asyncio.to_thread(lambda: list(_samples(pids())))
    return []


def _samples(pids: Iterable[int]) -> Iterator[Sample]:
    for pid in pids:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            yield Sample(
                pid=pid,
                cpu_seconds=sum(process.cpu_times()[:4]),
                io_bytes=_io(process),
                is_waiting=any(each in _WANTING for each in _states(process)),
            )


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
async def deadline(seconds: float, count: Weight) -> AsyncIterator[asyncio.Timeout]:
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
            yield timeout
        finally:
            counting.cancel()
