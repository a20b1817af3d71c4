from homeassistant.components.sensor import RestoreSensor


async def async_setup_entry(hass, entry, add):
    entry.runtime_data += [Total("with row", "row"), Total("without row", None)]
    add(entry.runtime_data)


class Total(RestoreSensor):
    _attr_should_poll = False

    def __init__(self, name, unique_id):
        self._attr_name, self._attr_unique_id = name, unique_id

    async def async_added_to_hass(self):
        if last := await self.async_get_last_sensor_data():
            self._attr_native_value = last.native_value

    def show(self, number):
        self._attr_native_value = number
        self.async_write_ha_state()
