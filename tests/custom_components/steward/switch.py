from homeassistant.components.switch import SwitchEntity


async def async_setup_entry(hass, entry, add):
    add([Own()])


class Own(SwitchEntity):
    _attr_name = _attr_unique_id = "steward"
    _attr_is_on = _attr_should_poll = False

    async def async_turn_on(self):
        self._attr_is_on = True
        self.async_write_ha_state()

    async def async_turn_off(self):
        self._attr_is_on = False
        self.async_write_ha_state()
