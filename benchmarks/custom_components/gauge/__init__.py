"""Stays on main and takes times there, so that no API is part of them."""

from statistics import median
from time import perf_counter, process_time

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import SupportsResponse, callback


async def async_setup(hass, config):
    for measure in (add_entry, repeat, burst):
        hass.services.async_register(
            "gauge", measure.__name__, measure, supports_response=SupportsResponse.ONLY
        )
    return True


async def add_entry(call):
    """Time a flow from its start until its entry is loaded."""
    began = perf_counter()
    result = await call.hass.config_entries.flow.async_init(
        call.data["domain"], context={"source": "import"}, data=call.data["counts"]
    )
    return {"seconds": perf_counter() - began, "state": result["result"].state.value}


async def repeat(call):
    """Turn lights on again and again, and give the median time."""
    hass, target, times = call.hass, call.data["target"], []
    for _ in range(call.data["times"]):
        began = perf_counter()
        await hass.services.async_call("light", "turn_on", {**target}, blocking=True)
        times.append(perf_counter() - began)
    return {"seconds": median(times)}


async def burst(call):
    """Time the ticks of a load, and count the changes that are here by their end."""
    hass, changes = call.hass, 0

    @callback
    def on_change(event):
        nonlocal changes
        changes += event.data["new_state"].domain == "sensor"

    unsubscribe = hass.bus.async_listen(EVENT_STATE_CHANGED, on_change)
    began, used = perf_counter(), process_time()
    await hass.services.async_call("load", "tick", {**call.data}, blocking=True)
    seconds, cpu = perf_counter() - began, process_time() - used
    unsubscribe()
    return {"seconds": seconds, "cpu": cpu, "changes": changes}
