"""How the cost grows with entities, and with sandboxes."""

import asyncio
from statistics import median

import psutil

from .homes import home_with, private, proportional, total
from .report import Table

_LIMITS = {
    "Private memory, MiB": (14, 8),
    "Its keeper's, MiB": (3, 1),
    "From flow to loaded, s": (0.25, 0.1),
}


async def entities(sizes=(1000, 2500, 5000, 10_000)):
    """Measure a plain home and a sandboxed one of each size."""
    tables = [
        Table(title, ("Entities", "Plain", "Sandboxed"), ("Plain", "Sandboxed"), unit)
        for title, unit in (
            ("Setting up entities, s", "s"),
            ("One change of each entity, ms", "ms"),
            ("Memory of all processes, MiB", "MiB"),
        )
    ]
    for size in sizes:
        sides = [await _with_entities(size, sandboxed) for sandboxed in (False, True)]
        for table, *values in zip(tables, *sides, strict=True):
            table.rows.append((size, *values))
    return tables


async def _with_entities(size, sandboxed):
    groups = {"load": "load", "load_0": "load"}
    async with home_with(groups, sandboxed=sandboxed) as home:
        await home.add_load("load_0", lights=0, sensors=0)
        set_up = await home.add_load(lights=0, sensors=size)
        await asyncio.sleep(2)
        bursts = [await home.gauge("burst", times=1) for _ in range(5)]
        assert {each["changes"] for each in bursts} == {size}, bursts
        change = min(each["seconds"] for each in bursts)
        return set_up, change * 1e3, total(home.processes, proportional)


async def sandboxes(counts=(1, 5, 10, 25, 50), idle_seconds=15):
    """Give one home more and more sandboxes, of ten entities each."""
    domains = [f"load_{number}" for number in range(max(counts))]
    table = Table(
        "Sandboxes",
        (
            "Sandboxes",
            "All processes, MiB",
            "Main, MiB",
            "Idle, % of a core",
            "Boot, s",
        ),
        ("All processes, MiB", "Main, MiB"),
        "MiB",
    )
    memory, keepers, seconds = [], [], []
    async with home_with({each: each for each in domains}, sandboxed=True) as home:
        for before, count in zip((0, *counts), counts, strict=False):
            for domain in domains[before:count]:
                took = await home.add_load(domain, lights=5, sensors=5)
                child = psutil.Process(await home.sandbox_pid(domain))
                # The first one waits for the template.
                if domain != domains[0]:
                    seconds.append(took)
                    memory.append(private(child))
                    keepers.append(private(child.parent()))
            boot = await home.time_boot(domains[:count])
            assert len({await home.sandbox_pid(d) for d in domains[:count]}) == count
            idle = await home.idle_percent(idle_seconds)
            all_of_them = total(home.processes, proportional)
            table.rows.append((count, all_of_them, proportional(home.main), idle, boot))

    one = Table("One more sandbox", ("Measure", "Median", "Limit", "Aim"))
    medians = map(median, (memory, keepers, seconds))
    for label, value in zip(_LIMITS, medians, strict=True):
        one.rows.append((label, value, *_LIMITS[label]))
        if value > _LIMITS[label][0]:
            one.faults.append(f"{label}: {value:.3g} is over {_LIMITS[label][0]}")
    return [one, table]
