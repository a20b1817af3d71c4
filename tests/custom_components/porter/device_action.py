from homeassistant.components.device_automation import InvalidDeviceAutomationConfig
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv
import voluptuous as vol

from . import DOMAIN

ACTION_SCHEMA = cv.DEVICE_ACTION_BASE_SCHEMA.extend(
    {vol.Required("type"): "say", vol.Required("text"): cv.template}
)


async def async_validate_action_config(hass, config):
    if config.get("text") == "rude":
        raise InvalidDeviceAutomationConfig("A porter is never rude")
    return ACTION_SCHEMA(config)


async def async_get_actions(hass, device_id):
    return [{"domain": DOMAIN, "device_id": device_id, "type": "say"}]


async def async_call_action_from_config(hass, config, variables, context):
    if not (text := config["text"].async_render(variables)):
        raise HomeAssistantError("Nothing to say")
    hass.bus.async_fire("porter_said", {"text": text}, context=context)
    hass.bus.async_fire("porter_saw", {"variables": repr(variables)})
