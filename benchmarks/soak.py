"""Reloads and kills for a long time, while memory and descriptors are watched."""

import asyncio
import os
import signal
from statistics import median
from time import monotonic

import psutil

from sandbox_host.model.limits import MAX_CONTEXTS
from sandbox_testing import eventually

from .homes import MIB, home_with
from .report import Table

# A third crash within a minute would keep the integration out.
_KILL_SECONDS = 35
_PERIODS = 10
# The allocator's own ups and downs.
_SLACK_MIB = 2


async def soak(minutes=20):
    """Reload two sandboxes each second, and kill one of them again and again."""
    groups = {"load": "steady", "load_0": "killed"}
    periods = [[] for _ in range(_PERIODS)]
    reloads = kills = 0
    async with home_with(groups, sandboxed=True) as home:
        for domain in groups:
            await home.add_load(domain, lights=20, sensors=100)
        # Main remembers this many calls, which the reloads alone would take too long
        # to reach. Until then, a full table could not be told from a leak.
        for _ in range(MAX_CONTEXTS):
            await home.call("load.tick", times=0)
        child = psutil.Process(await home.sandbox_pid("load"))
        began = monotonic()
        while (passed := monotonic() - began) < minutes * 60:
            if passed >= kills * _KILL_SECONDS:
                await _kill(home, "load_0")
                kills += 1
            for domain in groups:
                await _use_and_reload(home, domain)
                reloads += 1
            await asyncio.sleep(1)
            sample = _sample(home.main, child)
            periods[int(passed / (minutes * 60) * _PERIODS)].append(sample)
        assert await home.sandbox_pid("load") == child.pid

    memory = ("Main, MiB", "Child, MiB")
    table = Table(
        f"A soak with {reloads:,} reloads and {kills} kills",
        ("Minutes", *memory, "Main's descriptors", "Child's descriptors"),
        memory,
        "MiB",
    )
    table.rows = [
        (minutes * number / _PERIODS, *map(median, zip(*samples, strict=True)))
        for number, samples in enumerate(periods, 1)
        if samples
    ]
    # Caches that are bounded fill up in the first half.
    for name in table.heading[1:]:
        values = table.column(name)
        growth = values[-1] - values[(len(values) - 1) // 2]
        if growth > (_SLACK_MIB if name in memory else 0):
            table.faults.append(f"{name} grew by {growth:.3g} in the second half")
    return [table]


async def _use_and_reload(home, domain):
    await home.call(f"{domain}.tick", times=5)
    await home.call("light.turn_on", area_id="ballroom")
    await home.reload(domain)


async def _kill(home, domain):
    async def is_replaced():
        group = (await home.ws("sandbox/info"))["groups"]["killed"]
        return group["state"] == "running" and group["pid"] != pid

    os.kill(pid := await home.sandbox_pid(domain), signal.SIGKILL)
    await eventually(is_replaced)
    await home.entry(domain)


def _sample(*processes):
    memory = [each.memory_info().rss / MIB for each in processes]
    return (*memory, *(each.num_fds() for each in processes))
