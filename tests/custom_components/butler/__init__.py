"""Has intents, a domain of its own, and an interest in who uses its entity."""

from homeassistant.components import automation, script
from homeassistant.components.intent import async_register_timer_handler
from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers import entity_registry as er, intent as intents
from homeassistant.helpers.start import async_at_started


class Claimed(intents.IntentHandler):
    def __init__(self, intent_type):
        self.intent_type = intent_type

    async def async_handle(self, intent_obj):
        response = intent_obj.create_response()
        response.async_set_speech("Mine")
        return response


def users(hass, entity_id):
    registry = er.async_get(hass)
    found = [
        *automation.automations_with_entity(hass, entity_id),
        *script.scripts_with_entity(hass, entity_id),
    ]
    if row := registry.async_get(entity_id):
        found += automation.automations_with_device(hass, row.device_id)
    return [
        [each, (row := registry.async_get(each)) and [row.unique_id, row.original_name]]
        for each in found
    ]


async def async_setup_entry(hass, entry):
    is_known = er.async_get(hass).async_is_registered("sensor.pantry")
    at_set_up, at_start = is_known and users(hass, "sensor.pantry"), []

    @callback
    def claim(call):
        if call.data.get("undo"):
            intents.async_remove(hass, call.data["name"])
        else:
            intents.async_register(hass, Claimed(call.data["name"]))

    @callback
    def feel(call):
        for level in call.data["levels"]:
            hass.states.async_set("butler.mood", str(level), {"scale": 10})
            entry.runtime_data.show(level)

    @callback
    def list_users(call):
        now = users(hass, call.data["of"])
        return {"now": now, "at_set_up": at_set_up, "at_start": at_start}

    @callback
    def on_started(_):
        at_start.extend(users(hass, "sensor.pantry"))

    @callback
    def overreach(call):
        async_register_timer_handler(hass, "kitchen", lambda *_: None)()
        intents.async_match_targets(hass, intents.MatchTargetsConstraints(name="Home"))

    hass.services.async_register("butler", "overreach", overreach)
    hass.services.async_register("butler", "claim", claim)
    hass.services.async_register("butler", "feel", feel)
    hass.services.async_register(
        "butler", "users", list_users, supports_response=SupportsResponse.ONLY
    )
    intents.async_register(hass, Claimed("ButlerRing"))
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    async_at_started(hass, on_started)


async def async_unload_entry(hass, entry):
    await hass.config_entries.async_unload_platforms(entry, ["sensor"])
