from homeassistant.components.binary_sensor import BinarySensorEntity


async def async_setup_entry(hass, entry, add):
    entry.runtime_data.gate = Gate()
    add([entry.runtime_data.gate])


class Gate(BinarySensorEntity):
    _attr_name = _attr_unique_id = "depot gate"
    _attr_should_poll = False

    def show(self, state):
        self._attr_available, self._attr_is_on = state != "unavailable", state
        self.async_write_ha_state()
