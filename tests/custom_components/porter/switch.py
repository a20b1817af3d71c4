from homeassistant.components.switch import SwitchEntity
from homeassistant.helpers.device_registry import DeviceInfo


async def async_setup_entry(hass, entry, add_entities):
    add_entities([DoorSwitch()])


class DoorSwitch(SwitchEntity):
    _attr_device_info = DeviceInfo(identifiers={("porter", "door")}, name="Door")
    _attr_has_entity_name = True
    _attr_is_on = False
    _attr_name = None
    _attr_should_poll = False
    _attr_unique_id = "door"

    async def async_turn_on(self):
        self._attr_is_on = True
        self.async_write_ha_state()

    async def async_turn_off(self):
        self._attr_is_on = False
        self.async_write_ha_state()
