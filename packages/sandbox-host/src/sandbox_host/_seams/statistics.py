"""A place in the recorder's queue.

`async_block_till_done` returns at once when the queue is empty, although the task
just taken from it may still run.
"""

import asyncio

from homeassistant.components.recorder import get_instance
from homeassistant.components.recorder.tasks import SynchronizeTask
from homeassistant.core import HomeAssistant

NEEDS = (
    "homeassistant.components.recorder.core:Recorder.queue_task",
    "homeassistant.components.recorder.tasks:SynchronizeTask",
)


def when_committed(hass: HomeAssistant) -> asyncio.Future[None]:
    """Return a future for when the recorder has done all that it has been given."""
    future: asyncio.Future[None] = hass.loop.create_future()
    get_instance(hass).queue_task(SynchronizeTask(future))
    return future
