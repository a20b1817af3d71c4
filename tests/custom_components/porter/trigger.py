from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.trigger import (
    PluggableAction,
    make_entity_target_state_trigger,
)
import voluptuous as vol

TRIGGER_SCHEMA = cv.TRIGGER_BASE_SCHEMA.extend({vol.Required("bell"): vol.Coerce(int)})


async def async_get_triggers(hass):
    return {"opened": make_entity_target_state_trigger("switch", "on")}


async def async_attach_trigger(hass, config, action, trigger_info):
    trigger = {**trigger_info["trigger_data"], "bell": config["bell"]}
    return PluggableAction.async_attach_trigger(
        hass, {"type": "summoned"}, action, {"trigger": trigger}
    )
