"""A helper that follows someone else's entity, and says what it can see."""

from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
    floor_registry as fr,
    label_registry as lr,
)
from homeassistant.helpers.event import (
    async_track_entity_registry_updated_event,
    async_track_state_report_event,
)
from homeassistant.helpers.template import Template
from homeassistant.loader import async_get_integration
from homeassistant.setup import async_setup_component


async def describe(hass, entity_id):
    state = hass.states.get(entity_id)
    seen = {"state": state and state.as_dict()}
    if row := er.async_get(hass).async_get(entity_id):
        entry = hass.config_entries.async_get_entry(row.config_entry_id)
        seen["row"] = row.extended_dict
        seen["entry"] = entry and [entry.domain, entry.title, entry.state]
        seen["integration"] = (await async_get_integration(hass, row.platform)).name
        seen["entry data"] = entry and len(entry.data)
        if row.device_id:
            seen["device"] = dr.async_get(hass).async_get(row.device_id).dict_repr
    return seen


def everything(hass):
    """List what is there in ways that a sandbox does not notice, and so cannot ask."""
    devices = dr.async_get(hass)
    all_devices = devices._device_data | devices._child_device_data
    return {
        "states": sorted(hass.states._states.keys() - {"sensor.echo"}),
        "rows": sorted(
            each.entity_id
            for each in er.async_get(hass).entities.data.values()
            if each.platform != "peeker"
        ),
        "devices": sorted(e.name for e in all_devices.values()),
        "areas": sorted(ar.async_get(hass).areas.data),
        "floors": sorted(fr.async_get(hass).floors.data),
        "labels": sorted(lr.async_get(hass).labels.data),
    }


async def async_setup(hass, config):
    heard = hass.data["peeker"] = []
    for entry in hass.config_entries.async_entries("peeker"):
        if entry.data.get("note") == "fleeting":
            await hass.config_entries.async_remove(entry.entry_id)

    async def look(call):
        if "entity" in call.data:
            return await describe(hass, call.data["entity"])
        if "object" in call.data:
            await async_setup_component(hass, "light", {})
            light = hass.data["light"].get_entity(call.data["object"])
            return {
                "found": [light.platform.platform_name, light.unique_id, light.state]
            }
        if "text" in call.data:
            text = call.data["text"].replace("<", "{{").replace(">", "}}")
            return {"result": Template(text, hass).async_render()}
        return everything(hass) | {"heard": heard}

    async def meddle(call):
        registry, entity_id = er.async_get(hass), call.data["entity"]
        if call.data.get("hide"):
            registry.async_update_entity(
                entity_id, hidden_by=er.RegistryEntryHider.INTEGRATION
            )
            return
        hass.states.async_set(entity_id, "forged")
        row = registry.async_update_entity(entity_id, name="Forged")
        dr.async_get(hass).async_update_device(row.device_id, name_by_user="Forged")
        registry.async_remove(entity_id)

    hass.services.async_register(
        "peeker", "look", look, supports_response=SupportsResponse.ONLY
    )
    hass.services.async_register("peeker", "meddle", meddle)
    return True


async def async_setup_entry(hass, entry):
    heard, source = hass.data["peeker"], entry.data["source"]

    @callback
    def on_row(event):
        heard.append([event.data["action"], sorted(event.data.get("changes", ()))])
        if "old_entity_id" in event.data:
            data = {**entry.data, "source": event.data["entity_id"]}
            hass.config_entries.async_update_entry(entry, data=data)

    @callback
    def on_report(event):
        heard.append(["report", event.data["new_state"].state])

    entry.async_on_unload(
        async_track_entity_registry_updated_event(hass, source, on_row)
    )
    entry.async_on_unload(async_track_state_report_event(hass, source, on_report))
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    return True


async def async_unload_entry(hass, entry):
    return await hass.config_entries.async_unload_platforms(entry, ["sensor"])
