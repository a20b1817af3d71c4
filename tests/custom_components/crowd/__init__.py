"""Adds a long list of entities with every oddity, and acts on them as no user."""

from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.event import async_track_state_change_event


async def async_setup_entry(hass, entry):
    registry, created, heard = er.async_get(hass), [], []
    entry.runtime_data = members = []

    @callback
    def on_row(event):
        if event.data["action"] == "create":
            created.append(registry.async_get(event.data["entity_id"]).unique_id)

    @callback
    def on_state(event):
        heard.append(event.data["new_state"].state)

    @callback
    def look(call):
        added = [each for each in members if each.added_as]
        return {
            "created": sorted(created),
            "heard": heard,
            "added as": [each.added_as for each in added],
            "rows": [
                [row is each.registry_entry, row.name, dict(row.options)]
                for each in added
                if (row := registry.async_get(each.entity_id))
            ],
            "states": [hass.states.get(each.entity_id).state for each in added],
        }

    @callback
    def count(call):
        """Write states that are followed and that are not, with events in between."""
        for number in range(3):
            for each in members[:2]:
                each.set(number)
            hass.bus.async_fire("crowd_counted", {"number": number})

    @callback
    def on_counted(event):
        hass.bus.async_fire("crowd_echo", event.data)
        members[2].set(event.data["number"])

    hass.services.async_register(
        "crowd", "look", look, supports_response=SupportsResponse.ONLY
    )
    hass.services.async_register("crowd", "count", count)
    for stop in (
        hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, on_row),
        hass.bus.async_listen("crowd_counted", on_counted),
    ):
        entry.async_on_unload(stop)
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    entry.async_on_unload(
        async_track_state_change_event(hass, members[0].entity_id, on_state)
    )
    return True


async def async_unload_entry(hass, entry):
    return await hass.config_entries.async_unload_platforms(entry, ["sensor"])
