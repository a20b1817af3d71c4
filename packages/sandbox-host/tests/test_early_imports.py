"""The set-up must not queue behind Home Assistant's imports a second time."""

import asyncio
import importlib
from unittest.mock import MagicMock

import sandbox_host
from sandbox_host.util.early_imports import import_job, queue_early


async def test_the_set_up_takes_the_import_that_was_queued_early():
    loop = asyncio.get_running_loop()
    hass = MagicMock(data={})
    hass.async_add_import_executor_job.side_effect = lambda *job: loop.run_in_executor(
        None, *job
    )
    queue_early(hass, import_job, "sandbox_host.admin.startup")

    module = await sandbox_host._async_import(hass, "admin.startup")

    assert module is importlib.import_module("sandbox_host.admin.startup")
    assert hass.async_add_import_executor_job.call_count == 1
