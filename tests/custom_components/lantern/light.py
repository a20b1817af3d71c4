from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.storage import Store


async def async_setup_entry(hass, entry, add):
    store = Store(hass, 1, "lantern")
    add([Lantern(entry, store, await store.async_load())])


class Lantern(LightEntity):
    _attr_color_mode = ColorMode.ONOFF
    _attr_supported_color_modes = {ColorMode.ONOFF}
    _attr_has_entity_name = True
    _attr_name = None

    def __init__(self, entry, store, saved):
        self.store = store
        self._attr_unique_id = entry.entry_id
        self._attr_is_on = bool(saved and saved["on"])
        self._attr_device_info = {
            "identifiers": {("lantern", entry.entry_id)},
            "name": entry.title,
        }

    async def async_added_to_hass(self):
        self.async_on_remove(
            async_track_state_change_event(self.hass, "zone.home", self.async_follow)
        )

    async def async_follow(self, event):
        self.async_write_ha_state()

    @property
    def extra_state_attributes(self):
        zone = self.hass.states.get("zone.home")
        return {"at_home": zone and zone.state}

    async def async_turn_on(self, **kwargs):
        await self.async_set(True)

    async def async_turn_off(self, **kwargs):
        await self.async_set(False)

    async def async_set(self, is_on):
        await self.store.async_save({"on": is_on})
        self._attr_is_on = is_on
