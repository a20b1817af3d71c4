from homeassistant.components.sensor import SensorEntity


class Tally(SensorEntity):
    _attr_name = "Tally"
    _attr_unique_id = "tally"
    _attr_native_value = -1
    _attr_should_poll = False

    def show(self, value, **attributes):
        self._attr_native_value = value
        self._attr_extra_state_attributes = attributes
        self.async_write_ha_state()


async def async_setup_entry(hass, entry, add_entities):
    entry.runtime_data = Tally()
    add_entities([entry.runtime_data])
