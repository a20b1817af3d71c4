from homeassistant.components.sensor import (
    SensorDeviceClass,
    SensorEntity,
    SensorStateClass,
)

from . import DOMAIN


async def async_setup_entry(hass, entry, async_add_entities):
    entry.runtime_data += map(Thermometer, range(entry.data["sensors"]))
    async_add_entities(entry.runtime_data)


class Thermometer(SensorEntity):
    """Has the home's unit, so that nothing is converted."""

    _attr_device_class = SensorDeviceClass.TEMPERATURE
    _attr_native_unit_of_measurement = "°F"
    _attr_native_value = 0
    _attr_should_poll = False
    _attr_state_class = SensorStateClass.MEASUREMENT

    def __init__(self, number):
        self._attr_extra_state_attributes = {"bus": "one-wire", "address": number}
        self._attr_name = f"{DOMAIN} thermometer {number}"
        self._attr_unique_id = str(number)

    def warm_up(self):
        self._attr_native_value += 1
        self.async_write_ha_state()
