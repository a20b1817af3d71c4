"""An alarm that is set up in a panel of its own, and acts only at a break-in."""

from pathlib import Path

from homeassistant.core import SupportsResponse
from homeassistant.exceptions import ConfigEntryError
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.storage import Store

BREAK_IN = "intruder_seen"
SET_UP = []


async def async_setup_entry(hass, entry):
    SET_UP.append(entry.entry_id)
    guard = entry.data.get("guard")
    if guard and er.async_get(hass).async_get(guard) is None:
        raise ConfigEntryError(f"There is no {guard}")
    store = Store(hass, 1, "nightwatch.plan")
    plan = await store.async_load() or {"sensors": [], "actions": []}

    async def on_sensor(event):
        if (state := event.data["new_state"]) and state.state == "on":
            hass.bus.async_fire(BREAK_IN)
            for step in plan["actions"]:
                domain, name = step["service"].split(".")
                await hass.services.async_call(domain, name, step["data"])

    def watch():
        stop = async_track_state_change_event(hass, plan["sensors"], on_sensor)
        entry.async_on_unload(stop)

    async def configure(call):
        plan.update(call.data)
        store.async_delay_save(lambda: plan, 3600)
        watch()

    def report(call):
        rota = entry.data.get("rota")
        return {
            "set_ups": len(SET_UP),
            "rota": rota and Path(hass.config.path(rota)).read_text(),
        }

    watch()
    hass.services.async_register("nightwatch", "configure", configure)
    hass.services.async_register(
        "nightwatch", "report", report, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_unload_entry(hass, entry):
    return True
