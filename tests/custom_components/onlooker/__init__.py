"""Runs on main, and uses what only Home Assistant's own components do."""

from homeassistant.components.recorder import statistics
from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers import entity_registry as er, intent, llm, significant_change
import probatio


async def async_setup(hass, config):
    checker = await significant_change.create_checker(hass, "onlooker")
    verdicts = {}

    @callback
    def judge(event):
        if state := event.data["new_state"]:
            verdict = checker.async_is_significant_change(state)
            verdicts.setdefault(state.entity_id, []).append([state.state, verdict])

    async def significant(entity_id):
        return verdicts[entity_id]

    async def tool(name):
        handler = next(h for h in intent.async_get(hass) if h.intent_type == name)
        offered = llm.IntentTool(name, handler)
        schema = probatio.to_openapi(
            offered.parameters, custom_serializer=llm.selector_serializer
        )
        return [offered.description, sorted(handler.platforms), schema]

    async def intents(_):
        return [handler.intent_type for handler in intent.async_get(hass)]

    async def units(_):
        found = await hass.async_add_executor_job(
            statistics._get_custom_equivalent_units, hass
        )
        return {key: list(map(list, each.items())) for key, each in found.items()}

    async def old_row(key):
        [entry] = hass.config_entries.async_entries(key[1])
        row = er.async_get(hass).async_get_or_create(
            *key, config_entry=entry, suggested_object_id="old"
        )
        return row.entity_id

    async def omitted(domain):
        from homeassistant.components.analytics import analytics

        modify = await analytics._async_get_modifier(hass, domain)
        return (await modify(hass, analytics.AnalyticsInput())).remove

    async def shuffle_features(seed):
        from random import Random

        from custom_components.sandbox.features.table import FEATURES

        Random(seed).shuffle(FEATURES)

    async def features(group):
        supervisor = hass.data["sandbox.stand_ins"].manager.async_supervisor(group)
        return [type(each).__name__ for each in supervisor.bridge._features]

    questions = {
        each.__name__: each
        for each in (
            features,
            intents,
            old_row,
            omitted,
            shuffle_features,
            significant,
            tool,
            units,
        )
    }

    async def ask(call):
        return {"answer": await questions[call.data["what"]](call.data["about"])}

    hass.bus.async_listen("state_changed", judge)
    hass.services.async_register(
        "onlooker", "ask", ask, supports_response=SupportsResponse.ONLY
    )
    return True
