"""Notices a child that has hung.

Silence is counted in ticks, as `pace` weighs them. So a child that sleeps or spins is
ended after its `hang_seconds`, and one that the machine starves gets longer.
"""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
import logging

from sandbox_protocol.limits import PATIENCE
from sandbox_protocol.messages.lifecycle.watchdog_pb2 import Ping
from sandbox_protocol.processes.pace import TICKS

from ..session.bridge import SandboxBridge
from ..util.phrases import Phrase
from .endings import ending
from .processes.external_process import Process
from .processes.stacks import Stacks, Thread, culprit_in

_LOGGER = logging.getLogger(__name__)

# For a child that is importing, or waiting for main to read.
_MOST_TICKS = TICKS * PATIENCE
# Between the pings of a child that answers, and that nobody waits for. Each ping wakes
# three of its threads, and makes its keeper measure it anew.
_RESTING_TICKS = 3


@dataclass(frozen=True, slots=True)
class _Route:
    """One way in which a ping is answered."""

    number: Ping.Route.ValueType
    ticks: int
    fault: str
    at_fault: Callable[[Stacks], Collection[Thread]]


# Each leads through those before it. A blocked loop silences all, so it comes first.
_ROUTES = (
    _Route(
        Ping.ROUTE_LOOP,
        TICKS,
        "loop_blocked",
        lambda stacks: stacks.loop,
    ),
    _Route(
        Ping.ROUTE_EXECUTOR,
        TICKS,
        "executor_starved",
        lambda stacks: stacks.others,
    ),
    # One thread makes all imports, so one that never ends keeps the others out.
    _Route(
        Ping.ROUTE_IMPORTS,
        _MOST_TICKS,
        "imports_stuck",
        lambda stacks: [each for each in stacks.threads if each.is_importing],
    ),
)


@dataclass(frozen=True, slots=True)
class Hang:
    """What was stuck, for how long, and where."""

    cause: Phrase
    seconds: float
    stacks: Stacks
    culprit: str | None


class Watchdog:
    """Pings one process, from when it is made until it is stopped."""

    def __init__(
        self, bridge: SandboxBridge, process: Process, hang_seconds: int
    ) -> None:
        """Start watching. A hang ends the process."""
        self.hang: Hang | None = None
        self._bridge = bridge
        self._process = process
        self._tick = hang_seconds / TICKS
        self._pings: dict[_Route, asyncio.Task[None]] = {}
        self._pace = process.pace(excuses_main=False)
        self._ticks = dict.fromkeys(_ROUTES, 0.0)
        self._silent = dict.fromkeys(_ROUTES, 0.0)
        self._excused = dict.fromkeys(_ROUTES, 0.0)
        self._task = asyncio.create_task(self._async_watch())

    def stop(self) -> None:
        """Stop watching."""
        for task in (self._task, *self._pings.values()):
            task.cancel()

    async def _async_watch(self) -> None:
        bridge = self._bridge
        rested = _RESTING_TICKS
        while self.hang is None:
            if self._pings or bridge.is_awaited or rested >= _RESTING_TICKS:
                self._send_pings()
                rested = 0
            rested += 1
            pauses = bridge.pacer.pauses
            await asyncio.sleep(self._until_tick())
            served = await self._pace.async_served(self._tick) if self._pings else 0
            # A stop has timeouts of its own.
            if bridge.is_stopping:
                return
            for route in self._pings:
                self._ticks[route] += 1
                self._silent[route] += served
                # Its answer may be waiting behind what main has yet to read.
                self._excused[route] += served * (bridge.pacer.pauses != pauses)
            if overdue := next(filter(self._is_overdue, _ROUTES), None):
                self.hang = await self._async_examine(overdue)
        self._process.kill()
        bridge.channel.close()

    def _until_tick(self) -> float:
        """Return the time to the tick that all watchdogs share, to wake main once."""
        half = self._tick / 2
        return 3 * half - (asyncio.get_running_loop().time() + half) % self._tick

    def _send_pings(self) -> None:
        """Ask by the longest route. Only if that is silent do the others tell more."""
        longest = _ROUTES[-1]
        is_silent = longest in self._pings
        # Its first silent tick may have been any route's fault.
        is_news = is_silent and self._ticks[longest] == 1
        for route in _ROUTES if is_silent else (longest,):
            if route not in self._pings:
                for counts in (self._ticks, self._silent, self._excused):
                    counts[route] = counts[longest] if is_news else 0
                self._pings[route] = asyncio.create_task(self._async_ping(route))

    async def _async_ping(self, route: _Route) -> None:
        # An error is an answer too.
        with suppress(Exception):
            await self._bridge.channel.call(Ping(route=route.number))
        del self._pings[route]

    def _is_overdue(self, route: _Route) -> bool:
        if route not in self._pings:
            return False
        limit = min(route.ticks + self._excused[route], _MOST_TICKS)
        return self._silent[route] >= limit

    async def _async_examine(self, route: _Route) -> Hang | None:
        """Return the hang, unless the stacks show a reason to wait longer."""
        stacks = await self._process.async_dump_stacks()
        loop = _ROUTES[0]
        if route not in self._pings or self._bridge.is_stopping:
            return None
        if self._silent[route] < _MOST_TICKS:
            if any(each.is_importing for each in stacks.threads):
                _LOGGER.debug("Sandbox %s is importing", self._bridge.group.name)
                for each in self._pings:
                    self._excused[each] = self._silent[each]
                return None
            if route is not loop and loop in self._pings and self._ticks[loop] > 1:
                # The executor cannot be judged while the loop is silent too.
                self._excused[route] += TICKS
                return None
        seconds = self._silent[route] * self._tick
        cause = ending(route.fault, seconds=round(seconds))
        culprit = culprit_in(route.at_fault(stacks), self._bridge.hosted)
        return Hang(cause, self._ticks[route] * self._tick, stacks, culprit)
