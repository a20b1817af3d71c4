from decimal import Decimal

from homeassistant.components.sensor import SensorEntity


class Odd(SensorEntity):
    _attr_name = _attr_unique_id = "odd"
    _attr_should_poll = False

    @property
    def capability_attributes(self):
        return {"step": Decimal("0.5")}

    def show(self, value, attributes):
        self._attr_native_value = value
        self._attr_extra_state_attributes = attributes
        self.async_write_ha_state()


async def async_setup_entry(hass, entry, add_entities):
    entry.runtime_data = Odd()
    add_entities([entry.runtime_data])
