import asyncio

from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.helpers.group import IntegrationSpecificGroup

from . import Part

PARALLEL_UPDATES = 1


async def async_setup_entry(hass, entry, add):
    room = Dimmer(entry, "room")
    room.group = IntegrationSpecificGroup(room, ["dimmer"])
    add([Dimmer(entry, "dimmer"), room])


class Dimmer(Part, LightEntity):
    _attr_should_poll = False
    _attr_supported_color_modes = frozenset({ColorMode.BRIGHTNESS})
    _attr_color_mode = ColorMode.BRIGHTNESS
    _attr_is_on = True
    _attr_brightness = 100

    async def async_turn_on(self, brightness=None):
        await asyncio.sleep(0.05)
        self._attr_brightness = brightness
        self.async_write_ha_state()
