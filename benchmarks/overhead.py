"""Latency, throughput and set-up, with and without a sandbox."""

import asyncio
import socket

from .homes import home_with
from .report import Table
from .round_trips import bare_round_trip

LIGHT = {"entity_id": "light.ballroom_load_dimmer_0"}
_LIGHTS, _SENSORS, _TICKS = 200, 1000, 20
_REPEATS = 5
# Each measure's label, how many of its unit make a second, its limit and its aim.
_MEASURES = {
    "light": ("One light, µs", 1e6, 1.8, 1.3),
    "area": ("An area of 200 lights, ms", 1e3, 1.8, 1.2),
    "burst": ("20,000 state changes, ms", 1e3, 1.25, 1.0),
    "cpu": ("Main's CPU for a change, µs", 1e6, 1.0, 0.7),
    "set-up": ("Setting up 1,200 entities, ms", 1e3, 1.8, 1.3),
}


async def overhead(homes=3):
    """Compare the best of some plain homes with the best of as many sandboxed ones."""
    plain, sandboxed, trips = [], [], []
    for _ in range(homes):
        plain.append(await _measure_home(sandboxed=False))
        sandboxed.append(await _measure_home(sandboxed=True))
        trips.append(await bare_round_trip(*socket.socketpair()))
    table = Table(
        "Overhead",
        ("Measure", "Plain", "Sandboxed", "Ratio", "Limit", "Aim"),
        ("Ratio", "Limit", "Aim"),
        "times a plain home",
    )
    for key, (label, scale, limit, aim) in _MEASURES.items():
        base, ours = (min(each[key] for each in side) for side in (plain, sandboxed))
        if key == "light":
            base += min(trips)
        table.rows.append((label, base * scale, ours * scale, ours / base, limit, aim))
        if ours / base > limit:
            table.faults.append(f"{label}: {ours / base:.2f} is over {limit}")
    trip = Table("A bare round trip, which is part of the plain light", ("Peer", "µs"))
    trip.rows.append(("Another asyncio process", min(trips) * 1e6))
    return [table, trip]


async def _measure_home(sandboxed):
    """Return the seconds of each measure in one new home."""
    groups = {"load": "load", "load_0": "load"}
    async with home_with(groups, sandboxed=sandboxed) as home:
        # This starts the process, which is measured with the growth.
        await home.add_load("load_0", lights=0, sensors=0)
        await asyncio.sleep(1)
        seconds = {"set-up": await home.add_load(lights=_LIGHTS, sensors=_SENSORS)}
        await asyncio.sleep(2)
        for name, target, times in (
            ("light", LIGHT, 500),
            ("area", {"area_id": "ballroom"}, 20),
        ):
            runs = await _runs(home, "repeat", target=target, times=times)
            seconds[name] = min(each["seconds"] for each in runs)
        first = await home.state(LIGHT["entity_id"])
        assert first["attributes"].get("brightness") == 1 + _REPEATS * (500 + 20) % 250
        changes = _TICKS * _SENSORS
        runs = await _runs(home, "burst", times=_TICKS)
        assert {each["changes"] for each in runs} == {changes}, runs
        seconds["burst"] = min(each["seconds"] for each in runs)
        seconds["cpu"] = min(each["cpu"] for each in runs) / changes
        return seconds


async def _runs(home, action, **data):
    return [await home.gauge(action, **data) for _ in range(_REPEATS)]
