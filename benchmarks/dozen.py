"""The usual home, with twelve integrations in a sandbox each, against a plain one."""

import asyncio
from itertools import count, takewhile
from time import monotonic

from .homes import home_with, proportional, total
from .report import Table

# Each measure with its limit and its aim, for a home of twelve.
_LIMITS = {
    "Memory added, MiB": (320, 200),
    "Memory added after use, MiB": (320, 200),
    "Boot, times the plain home's": (1.4, 1.1),
    "Idle CPU added, % of a core": (1, 0.2),
}


async def dozen(size=12, times=10, minutes=10, boots=3, idle_seconds=30):
    """Measure the home fresh and after some use, and one of `times` its size fresh."""
    homes = Table(
        "A sandbox for each integration",
        (
            "Home",
            "Memory, MiB",
            "After use, MiB",
            "Boot, s",
            "Idle, % of a core",
        ),
        ("Memory, MiB",),
        "MiB",
    )
    for integrations, use in ((size, minutes), (size * times, 0)):
        for sandboxed in (False, True):
            figures = await _measure(integrations, sandboxed, use, boots, idle_seconds)
            name = f"{integrations} {'sandboxed' if sandboxed else 'plain'}"
            homes.rows.append((name, *figures))

    (_, *plain), (_, *sandboxed) = homes.rows[:2]
    added = [ours - theirs for ours, theirs in zip(sandboxed, plain, strict=True)]
    added[2] = sandboxed[2] / plain[2]
    cost = Table(f"What {size} sandboxes cost", ("Measure", "Value", "Limit", "Aim"))
    for (label, (limit, aim)), value in zip(_LIMITS.items(), added, strict=True):
        cost.rows.append((label, value, limit, aim))
        if value > limit:
            cost.faults.append(f"{label}: {value:.3g} is over {limit}")
    return [cost, homes]


async def _measure(size, sandboxed, minutes, boots, idle_seconds):
    domains = [f"load_{number}" for number in range(size)]
    async with home_with({each: each for each in domains}, sandboxed=sandboxed) as home:
        for domain in domains:
            await home.add_load(domain, lights=5, sensors=5)
        boot = min([await home.time_boot(domains) for _ in range(boots)])
        if sandboxed:
            assert len({await home.sandbox_pid(each) for each in domains}) == size
        idle = await home.idle_percent(idle_seconds)
        fresh = total(home.processes, proportional)
        if not minutes:
            return fresh, "", boot, idle
        await _use(home, domains, minutes * 60)
        return fresh, total(home.processes, proportional), boot, idle


async def _use(home, domains, seconds):
    """Change every entity each second, and reload an integration every tenth."""
    end = monotonic() + seconds
    for second in takewhile(lambda _: monotonic() < end, count()):
        await home.call("light.turn_on", area_id="ballroom")
        for domain in domains:
            await home.call(f"{domain}.tick", times=1)
        if second % 10 == 0:
            await home.reload(domains[second // 10 % len(domains)])
        await asyncio.sleep(1)
