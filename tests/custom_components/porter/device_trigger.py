from homeassistant.components.device_automation import DEVICE_TRIGGER_BASE_SCHEMA
from homeassistant.components.homeassistant.triggers import event
from homeassistant.helpers import config_validation as cv
import voluptuous as vol

from . import DOMAIN, door

TRIGGER_SCHEMA = DEVICE_TRIGGER_BASE_SCHEMA.extend(
    {vol.Required("type"): "knock", vol.Optional("who"): str}
)


async def async_get_triggers(hass, device_id):
    return [
        {
            "platform": "device",
            "domain": DOMAIN,
            "device_id": device_id,
            "type": "knock",
        }
    ]


async def async_get_trigger_capabilities(hass, config):
    fields = {
        vol.Optional("who"): str,
        vol.Optional("for"): cv.positive_time_period_dict,
    }
    return {"extra_fields": vol.Schema(fields)}


async def async_attach_trigger(hass, config, action, trigger_info):
    actions = door(hass).knock_actions
    match = {"platform": "event", "event_type": "porter_knock"}
    if "who" in config:
        match["event_data"] = {"who": config["who"]}
    stop = await event.async_attach_trigger(
        hass, event.TRIGGER_SCHEMA(match), action, trigger_info, platform_type="device"
    )
    actions.append(action)

    def remove():
        stop()
        actions.remove(action)

    return remove
