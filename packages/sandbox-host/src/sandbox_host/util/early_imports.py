"""Gets imports to the front of Home Assistant's one thread for them.

That has a long queue during the boot. Behind it, the sandboxes would only start when
all else has, although they can use another core.
"""

from asyncio import Future
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

_QUEUED: HassKey[dict[object, Future[Any]]] = HassKey("sandbox.early_imports")


def import_job(name: str) -> ModuleType:
    """Import a module. Home Assistant replaces `import_module`, so that is no key."""
    return import_module(name)


def queue_early(hass: HomeAssistant, job: Callable[..., Any], *args: Any) -> None:
    """Start a job whose result `async_result` will be asked for."""
    queued = hass.data.setdefault(_QUEUED, {})
    queued[job, args] = future = hass.async_add_import_executor_job(job, *args)
    # Whoever needs the result meets its error, and reports it.
    future.add_done_callback(lambda done: done.cancelled() or done.exception())


async def async_result[T](hass: HomeAssistant, job: Callable[..., T], *args: Any) -> T:
    """Return what a job gives in the thread for imports, where it may have run."""
    early: Future[T] | None = hass.data.get(_QUEUED, {}).pop((job, args), None)
    return await (early or hass.async_add_import_executor_job(job, *args))
