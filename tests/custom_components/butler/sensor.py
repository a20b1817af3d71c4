from homeassistant.components.sensor import SensorEntity
from homeassistant.helpers.device_registry import DeviceInfo


class Pantry(SensorEntity):
    _attr_has_entity_name = True
    _attr_name = None
    _attr_unique_id = "pantry"
    _attr_device_class = "humidity"
    _attr_native_unit_of_measurement = "%"
    _attr_device_info = DeviceInfo(identifiers={("butler", "pantry")}, name="Pantry")

    def show(self, level):
        self._attr_native_value = level
        self.async_write_ha_state()


async def async_setup_entry(hass, entry, async_add_entities):
    entry.runtime_data = Pantry()
    async_add_entities([entry.runtime_data])
