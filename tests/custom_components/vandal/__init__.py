"""Does on request what integrations have done by mistake. Each fault is bounded."""

import asyncio
from inspect import isawaitable
from pathlib import Path

from homeassistant.core import SupportsResponse

from . import faults


def _relapse(stage):
    """Commit the fault that an earlier process has left word of."""
    if (note := Path.home() / f"vandal.{stage}").exists():
        getattr(faults, note.read_text())(None, None)


_relapse("import")


async def async_setup_entry(hass, entry):
    async def run(call):
        arguments = dict(call.data)
        result = getattr(faults, arguments.pop("fault"))(hass, entry, **arguments)
        return {"result": await result if isawaitable(result) else result}

    _relapse("setup")
    await asyncio.sleep(entry.options.get("wait", 0))
    hass.services.async_register(
        "vandal", "run", run, supports_response=SupportsResponse.ONLY
    )
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    return True


async def async_unload_entry(hass, entry):
    return await hass.config_entries.async_unload_platforms(entry, ["sensor"])
