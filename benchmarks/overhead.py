"""Latency, throughput and set-up, with and without a sandbox."""

import asyncio
import socket
from statistics import median
import sys
from time import perf_counter

from .homes import home_with

_LIGHTS, _SENSORS, _TICKS = 200, 1000, 20
_REPEATS = 5
_MIRROR = """
import asyncio, socket

async def mirror():
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=0))
    while data := await reader.read(4096):
        writer.write(data)

asyncio.run(mirror())
"""


async def measure_home(sandboxed):
    """Return the seconds of each measure in one new home."""
    groups = {"load": "load", "load_0": "load"}
    async with home_with(groups, sandboxed=sandboxed) as home:
        # This starts the process, which is measured with the growth.
        await home.add_load("load_0", lights=0, sensors=0)
        await asyncio.sleep(1)
        seconds = {"set-up": await home.add_load(lights=_LIGHTS, sensors=_SENSORS)}
        await asyncio.sleep(2)
        for name, target, times in (
            ("light", {"entity_id": "light.ballroom_load_dimmer_0"}, 500),
            ("area", {"area_id": "ballroom"}, 20),
        ):
            runs = await _runs(home, "repeat", target=target, times=times)
            seconds[name] = min(each["seconds"] for each in runs)
        first = await home.state("light.ballroom_load_dimmer_0")
        assert first["attributes"].get("brightness") == 1 + _REPEATS * (500 + 20) % 250
        changes = _TICKS * _SENSORS
        runs = await _runs(home, "burst", times=_TICKS)
        assert {each["changes"] for each in runs} == {changes}, runs
        seconds["burst"] = min(each["seconds"] for each in runs)
        seconds["cpu"] = min(each["cpu"] for each in runs) / changes
        return seconds


async def _runs(home, action, **data):
    return [await home.gauge(action, **data) for _ in range(_REPEATS)]


async def bare_round_trip():
    """Return the median seconds for a message to another asyncio process and back."""
    ours, theirs = socket.socketpair()
    with theirs:
        mirror = await asyncio.create_subprocess_exec(
            sys.executable, "-c", _MIRROR, stdin=theirs
        )
    reader, writer = await asyncio.open_connection(sock=ours)
    message, times = bytes(100), []
    for _ in range(2000):
        began = perf_counter()
        writer.write(message)
        await reader.readexactly(len(message))
        times.append(perf_counter() - began)
    writer.close()
    await mirror.wait()
    return median(times)
