from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.exceptions import HomeAssistantError

from .hub import HubEntity


async def async_setup_entry(hass, entry, add):
    hub = entry.runtime_data
    add(Lamp(hub, f"lamp {number}") for number in range(entry.options.get("lamps", 1)))


class Lamp(HubEntity, LightEntity):
    _attr_is_on = False
    _attr_color_mode = ColorMode.BRIGHTNESS
    _attr_supported_color_modes = {ColorMode.BRIGHTNESS}

    async def async_added_to_hass(self):
        self.hub.notes.append(f"added as {self.entity_id}")

    async def async_turn_on(self, **kwargs):
        if self.unique_id == "lamp 13":
            raise HomeAssistantError("Lamp 13 is out of order")
        self._attr_is_on = True
        self._attr_brightness = kwargs.get("brightness", 255)
        self.async_write_ha_state()

    async def async_turn_off(self, **kwargs):
        self._attr_is_on = False
        self.async_write_ha_state()

    async def async_blink(self, times):
        await self.async_turn_on(brightness=times)
        return {"times": times}
