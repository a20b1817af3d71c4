"""The recent memory and CPU of each sandbox, and of Home Assistant itself."""

import asyncio
from collections import defaultdict
from time import monotonic, time
from typing import NamedTuple

from homeassistant.core import CALLBACK_TYPE, HassJob, HomeAssistant, callback
from homeassistant.util.hass_dict import HassKey
import psutil

from sandbox_protocol.footprint import footprint
from sandbox_protocol.limits import MIB
from sandbox_protocol.messages.lifecycle.external_pb2 import Measured

from ..model.const import MAIN
from ..model.limits import CHART_POINTS, CHART_SECONDS, MEASURE_SECONDS, SETTLE_SECONDS
from ..supervision.manager import SandboxManager
from ..supervision.usage import async_measure
from ..util.ring import Ring

DATA_HISTORY: HassKey[UsageHistory] = HassKey("sandbox.usage_history")


class Reading(NamedTuple):
    """One measurement of one process."""

    process: object
    at: float
    memory: int
    cpu_seconds: float
    load: float | None
    """In percent of a core, since an earlier reading of the same process."""

    def since(self, earlier: Reading | None) -> Reading:
        """Return this reading with the load since another."""
        if not earlier or earlier.process is not self.process or earlier.at >= self.at:
            return self
        used = max(0, self.cpu_seconds - earlier.cpu_seconds)
        return self._replace(load=100 * used / (self.at - earlier.at))

    @property
    def rounded(self) -> tuple[int, float | None]:
        """Return the MiB and the load, as exact as a user cares to know."""
        load = None if self.load is None else round(self.load, 1)
        return round(self.memory / MIB), load


type Point = tuple[int, int, float | None]
"""The time, and a rounded reading."""


class UsageHistory:
    """Keeps what the sensors or an open panel measure, and measures if neither does."""

    def __init__(self, hass: HomeAssistant, manager: SandboxManager) -> None:
        """Start with nothing measured."""
        self._hass = hass
        self._manager = manager
        self._lock = asyncio.Lock()
        self._job = HassJob(self.async_measure, cancel_on_shutdown=True)
        self._cancel: CALLBACK_TYPE | None = None
        self._kept: dict[str, Reading] = {}
        self._rounds = 0
        self.now: dict[str, Reading] = {}
        """By group, for those that run."""
        self.points: dict[str, Ring[Point]] = defaultdict(lambda: Ring(CHART_POINTS))

    @callback
    def async_start(self) -> None:
        """Begin to keep the history."""
        self._hass.data[DATA_HISTORY] = self
        self._measure_later()

    async def async_measure(self, max_age: float = 0) -> dict[str, Reading]:
        """Return readings that are no older than so many seconds."""
        async with self._lock:
            if MAIN not in self.now or monotonic() - self.now[MAIN].at >= max_age:
                self._measure_later()
                readings = await self._async_read()
                self.now = {k: v.since(self.now.get(k)) for k, v in readings.items()}
                self._keep()
        return self.now

    async def _async_read(self) -> dict[str, Reading]:
        supervisors = self._manager.supervisors
        processes = {group: each.started for group, each in supervisors.items()}
        measured = await async_measure(self._hass, [*supervisors.values()])
        measured[MAIN] = await self._hass.async_add_executor_job(_measure_main)
        now = monotonic()
        return {
            group: Reading(
                processes.get(group), now, it.memory, it.cpu_milliseconds / 1000, None
            )
            for group, it in measured.items()
        }

    def _keep(self) -> None:
        """Add a point to each chart. The first ones come sooner, to have a line."""
        last = self._kept.get(MAIN)
        if last and self.now[MAIN].at - last.at < min(self._rounds, CHART_SECONDS):
            return
        for group, reading in self.now.items():
            average = reading.since(self._kept.get(group))
            self.points[group].add((round(time()), *average.rounded))
        self._kept = self.now
        self._rounds += 1

    def _measure_later(self) -> None:
        if self._cancel:
            self._cancel()
        # A little after the sensors would, so that one measurement serves both.
        wait = MEASURE_SECONDS + SETTLE_SECONDS
        # Home Assistant cancels no timer of `async_call_later` as it stops.
        run = self._hass.async_run_hass_job
        self._cancel = self._hass.loop.call_later(wait, run, self._job).cancel


def _measure_main() -> Measured:
    process = psutil.Process()
    measured = footprint([process], psutil.Error)
    # Without the time of children that have ended, which would come all at once.
    measured.cpu_milliseconds = round(1000 * sum(process.cpu_times()[:2]))
    return measured
