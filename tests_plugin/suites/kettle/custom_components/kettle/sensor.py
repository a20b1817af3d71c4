from homeassistant.components.sensor import SensorEntity
from homeassistant.helpers.update_coordinator import CoordinatorEntity


async def async_setup_entry(hass, entry, async_add_entities):
    async_add_entities([Water(entry.runtime_data)])


class Water(CoordinatorEntity, SensorEntity):
    _attr_name = "Water"
    _attr_unique_id = "water"

    @property
    def native_value(self):
        return self.coordinator.data

    @property
    def extra_state_attributes(self):
        return {"boils": self.coordinator.boils["count"]}
