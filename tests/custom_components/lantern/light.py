from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.helpers.storage import Store


async def async_setup_entry(hass, entry, add):
    store = Store(hass, 1, "lantern")
    add([Lantern(entry, store, await store.async_load(), hass.states.get("zone.home"))])


class Lantern(LightEntity):
    _attr_color_mode = ColorMode.ONOFF
    _attr_supported_color_modes = {ColorMode.ONOFF}
    _attr_has_entity_name = True
    _attr_name = None

    def __init__(self, entry, store, saved, zone):
        self.store = store
        self._attr_unique_id = entry.entry_id
        self._attr_is_on = bool(saved and saved["on"])
        self._attr_extra_state_attributes = {"at_home": zone and zone.state}
        self._attr_device_info = {
            "identifiers": {("lantern", entry.entry_id)},
            "name": entry.title,
        }

    async def async_turn_on(self, **kwargs):
        await self.async_set(True)

    async def async_turn_off(self, **kwargs):
        await self.async_set(False)

    async def async_set(self, is_on):
        await self.store.async_save({"on": is_on})
        self._attr_is_on = is_on
