from homeassistant.components.sensor import RestoreSensor, SensorEntity


async def async_setup_entry(hass, entry, add):
    entry.runtime_data.total = Total()
    add([entry.runtime_data.total, Plain("left"), Plain("right")])


class Total(RestoreSensor):
    _attr_name = _attr_unique_id = "depot total"
    _attr_native_value = 0
    _attr_should_poll = False

    async def async_added_to_hass(self):
        if last := await self.async_get_last_sensor_data():
            self._attr_native_value = last.native_value

    def add(self, amount):
        self._attr_native_value += amount
        self.async_write_ha_state()


class Plain(SensorEntity):
    """Has no unique id, shares its name, and counts each write as a change."""

    _attr_name = "depot plain"
    _attr_force_update = True
    _attr_should_poll = False

    def __init__(self, value):
        self._attr_native_value = value
