from homeassistant.components.number import RestoreNumber

from .hub import HubEntity


async def async_setup_entry(hass, entry, add):
    add([Level(entry.runtime_data, "level", native_value=1)])


class Level(HubEntity, RestoreNumber):
    async def async_added_to_hass(self):
        if last := await self.async_get_last_number_data():
            self._attr_native_value = last.native_value

    async def async_set_native_value(self, value):
        self._attr_native_value = value
        self.async_write_ha_state()
