"""Sensors without a unique id, which may not be ready at first."""

from homeassistant.components import sensor
from homeassistant.exceptions import PlatformNotReady
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.reload import async_setup_reload_service
import probatio

PLATFORM_SCHEMA = sensor.PLATFORM_SCHEMA.extend(
    {
        probatio.Required("name"): cv.string,
        probatio.Optional("value", default=0): int,
        probatio.Optional("late"): bool,
    }
)


async def async_setup_platform(hass, config, async_add_entities, discovery_info=None):
    await async_setup_reload_service(hass, "jotter", ["sensor", "notify"])
    if config.pop("late", False):
        raise PlatformNotReady
    async_add_entities([Jotting(config)])


class Jotting(sensor.SensorEntity):
    def __init__(self, config):
        self._attr_name = config["name"]
        self._attr_native_value = config["value"]

    @property
    def extra_state_attributes(self):
        return {"interval": self.platform.scan_interval_seconds}
