from homeassistant.components.switch import SwitchEntity
from homeassistant.helpers.device_registry import DeviceInfo


async def async_setup_entry(hass, entry, async_add_entities):
    lamp = Switch("Lamp")
    lamp._attr_unique_id = f"{entry.entry_id}_lamp"
    lamp._attr_device_info = DeviceInfo(
        identifiers={("lamp_post", entry.entry_id)}, name="Post"
    )
    async_add_entities([lamp, Switch("Unregistered")])


class Switch(SwitchEntity):
    _attr_is_on = False
    _attr_should_poll = False

    def __init__(self, name):
        self._attr_name = name

    async def async_turn_on(self, **kwargs):
        self._attr_is_on = True
        self.async_write_ha_state()
