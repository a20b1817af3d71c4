"""Measures what each group's processes use."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from homeassistant.core import HomeAssistant
import psutil

from sandbox_protocol.footprint import footprint
from sandbox_protocol.messages.keeper_pb2 import Started
from sandbox_protocol.messages.lifecycle.external_pb2 import Measure, Measured

from ..model.limits import MEASURE_ANSWER_SECONDS
from .supervisor import Supervisor


async def async_measure(
    hass: HomeAssistant, supervisors: Collection[Supervisor]
) -> dict[str, Measured]:
    """Return the use of each group that runs. Only an external one is asked."""
    children = {
        each.group: each.started
        for each in supervisors
        if each.started and each.started.HasField("base_memory")
    }
    found = await hass.async_add_executor_job(_measure, children) if children else {}

    async def ask(supervisor: Supervisor) -> None:
        if bridge := supervisor.bridge:
            # It may fail in any way, and the others must still be shown.
            with suppress(Exception):
                async with asyncio.timeout(MEASURE_ANSWER_SECONDS):
                    found[supervisor.group] = await bridge.call(Measure(), Measured)

    await asyncio.gather(*(ask(each) for each in supervisors if each.own.external))
    return found


def _measure(started: Mapping[str, Started]) -> dict[str, Measured]:
    # One look at the machine's processes serves all groups.
    children: defaultdict[int, list[int]] = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error):
            children[psutil.Process(pid).ppid()].append(pid)

    def family(pid: int) -> Iterator[psutil.Process]:
        members = [pid]
        for each in members:
            members += children.pop(each, ())
            with suppress(psutil.Error):
                yield psutil.Process(each)

    return {
        group: footprint(family(each.pid), psutil.Error, each.base_memory)
        for group, each in started.items()
    }
