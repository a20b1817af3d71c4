"""Sandboxes on other machines, which are network namespaces on this one."""

import asyncio
from contextlib import asynccontextmanager, closing
from pathlib import Path
import socket
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.support.far_away import ON_THE_LAN, Machines
from tests.support.lan import MAIN, own_lan

from sandbox_testing import eventually

from .homes import cpu_seconds, home_with, private
from .overhead import LIGHT
from .report import Table
from .round_trips import bare_round_trip

_DELAY = 0.05
_TICKS = 20
# Beyond one round trip.
_MOST_LIGHT_MS = 1.0
# Of a burst without delay. Runs differ by about as much.
_MOST_BURST_RATIO = 1.1
# Every client starts its own Home Assistant at once, on this one machine.
_RETURN_SECONDS = 900


@asynccontextmanager
async def _home_and_machines(domains):
    """Run a home with a group for each domain, on a network of its own."""
    groups = {each: each for each in domains}
    with (
        own_lan() as lan,
        TemporaryDirectory(prefix="benchmark-") as folder,
        closing(Machines(lan, Path(folder))) as machines,
    ):
        async with home_with(groups, sandboxed=True, http=ON_THE_LAN) as home:
            yield home, machines


async def remote(calls=200, sensors=1000, repeats=5):
    """Time a call and a burst, beside the bare round trip of the same network."""
    light = Table(
        "One light on another machine",
        ("Network", "Round trip, ms", "Call, ms", "Limit, ms"),
    )
    burst = Table(
        f"{_TICKS * sensors:,} state changes from another machine",
        ("Network", "First, ms", "Best, ms", "Best less a round trip, ms"),
    )
    for label, delay in (
        ("Direct", None),
        ("Relayed", 0),
        (f"Relayed, {_DELAY * 1e3:g} ms each way", _DELAY),
    ):
        count = max(3, calls // 10) if delay else calls
        trip, call, bursts = await _measure(delay, count, sensors, repeats)
        light.rows.append((label, trip, call, trip + _MOST_LIGHT_MS))
        if call - trip > _MOST_LIGHT_MS:
            light.faults.append(f"{label}: {call - trip:.2f} ms over a round trip")
        burst.rows.append((label, bursts[0], min(bursts), min(bursts) - trip))
    # The action that asks for the burst takes a round trip, which slows no state.
    _, prompt, delayed = burst.column(burst.heading[-1])
    if (ratio := delayed / prompt) > _MOST_BURST_RATIO:
        burst.faults.append(f"With delay, a burst takes {ratio:.2f} times as long")
    return [light, burst]


async def _measure(delay, calls, sensors, repeats):
    """Return the best round trip, the best call and each burst, in milliseconds."""
    async with _home_and_machines(["load"]) as (home, machines):
        host = machines.host(bad_cable=delay is not None)
        # From the start, since TCP takes many seconds to adapt to a sudden change.
        if delay:
            host.cable.delay = delay
        await host.pair(home, "load")
        await home.add_load(lights=1, sensors=sensors)
        await asyncio.sleep(repeats / 2)
        trips, lights, bursts = [], [], []
        for _ in range(repeats):
            trips.append(await bare_round_trip(*await _connection(host), calls))
            run = await home.gauge("repeat", target=LIGHT, times=calls)
            lights.append(run["seconds"])
        state = await home.state(LIGHT["entity_id"])
        assert state["attributes"].get("brightness") == 1 + repeats * calls % 250
        for _ in range(repeats):
            run = await home.gauge("burst", times=_TICKS)
            assert run["changes"] == _TICKS * sensors, run
            bursts.append(run["seconds"] * 1e3)
    return min(trips) * 1e3, min(lights) * 1e3, bursts


async def _connection(host):
    """Return both ends of a TCP connection between here and a host."""
    with host.network():
        theirs = socket.socket()
    with socket.create_server((MAIN, 0)) as server:
        await asyncio.to_thread(theirs.connect, server.getsockname())
        ours, _ = server.accept()
    for each in (ours, theirs):
        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return ours, theirs


async def clients(count=50, idle_seconds=30):
    """Give one home many clients, each on its own host and with ten entities."""
    domains = [f"load_{number}" for number in range(count)]
    held = Table(
        "Main with clients", ("Clients", "Main, MiB", "Main idle, % of a core")
    )
    async with _home_and_machines(domains) as (home, machines):

        async def measure(number):
            await asyncio.sleep(idle_seconds / 2)
            [before] = cpu_seconds([home.main]).values()
            await asyncio.sleep(idle_seconds)
            [after] = cpu_seconds([home.main]).values()
            idle = 100 * (after - before) / idle_seconds
            held.rows.append((number, private(home.main), idle))

        async def groups():
            listed = (await home.ws("sandbox/info"))["groups"]
            return [listed[each] for each in domains]

        async def all_are_connected():
            return {e["machine"]["status"] for e in await groups()} == {"connected"}

        paired = []
        for domain in domains:
            paired.append(await machines.host().pair(home, domain))
            await home.add_load(domain, lights=5, sensors=5)
            if len(paired) == 1:
                await measure(1)
        pids = [each["machine"]["pid"] for each in await groups()]
        await measure(count)
        assert pids == [each["machine"]["pid"] for each in await groups()]

        await home.stop()
        began = perf_counter()
        await home.start()
        moments = {"Home Assistant runs": perf_counter()}
        await eventually(all_are_connected, _RETURN_SECONDS)
        moments["All clients are connected"] = perf_counter()
        for domain in domains:
            await home.entry(domain, timeout=_RETURN_SECONDS)
        moments["All entries are loaded"] = perf_counter()
        for domain, client in zip(domains, paired, strict=True):
            assert client.host.runs(await home.sandbox_pid(domain))

    back = Table(f"A restart of main with {count} clients", ("Until", "Seconds"))
    back.rows += [(label, moment - began) for label, moment in moments.items()]
    return [held, back]
