"""On main, takes the place of Z-Wave and the Supervisor, for what ESPHome has of them."""

from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.service_info.hassio import HassioServiceInfo

CONFIG_SCHEMA = cv.empty_config_schema("zwave_js")


async def async_setup(hass, config):
    async def offer_builder(call):
        info = HassioServiceInfo(dict(call.data), "Builder", "a_builder", "builder")
        await hass.config_entries.flow.async_init(
            "esphome", context={"source": "hassio"}, data=info
        )

    hass.services.async_register("zwave_js", "offer_builder", offer_builder)
    return True
