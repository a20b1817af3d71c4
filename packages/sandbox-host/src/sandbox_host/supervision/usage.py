"""Measures what each group's processes use."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.lifecycle.external_pb2 import Measure, Measured
from sandbox_protocol.processes.usage import measure

from ..model.limits import MEASURE_ANSWER_SECONDS
from .supervisor import Supervisor


async def async_measure(
    hass: HomeAssistant, supervisors: Collection[Supervisor]
) -> dict[str, Measured]:
    """Return the use of each group that runs. One that main cannot see is asked."""
    children = {
        each.group: each.started
        for each in supervisors
        if each.started and each.started.pid and each.started.HasField("base_memory")
    }
    found = await hass.async_add_executor_job(measure, children) if children else {}

    async def ask(supervisor: Supervisor) -> None:
        # It may fail in any way, and the others must still be shown.
        with suppress(Exception):
            async with asyncio.timeout(MEASURE_ANSWER_SECONDS):
                if keeper := supervisor.remote_keeper:
                    found[supervisor.group] = await keeper.async_measure()
                elif bridge := supervisor.bridge:
                    found[supervisor.group] = await bridge.call(Measure(), Measured)

    unseen = (
        each
        for each in supervisors
        if each.own.external or (each.is_remote and not each.attendance.is_cut)
    )
    await asyncio.gather(*map(ask, unseen))
    return found
