from homeassistant.helpers import config_validation as cv
import voluptuous as vol

from . import DOMAIN, door

CONDITION_SCHEMA = cv.DEVICE_CONDITION_BASE_SCHEMA.extend(
    {vol.Required("type"): "is_bolted"}
)


async def async_get_conditions(hass, device_id):
    own = {"condition": "device", "domain": DOMAIN, "device_id": device_id}
    return [own | {"type": "is_bolted"}]


def async_condition_from_config(hass, config):
    return lambda hass, variables: door(hass).bolted
