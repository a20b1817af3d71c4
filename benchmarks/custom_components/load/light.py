from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.helpers.device_registry import DeviceInfo

from . import DOMAIN


async def async_setup_entry(hass, entry, async_add_entities):
    bridge = DeviceInfo(
        identifiers={(DOMAIN, "bridge")}, name=DOMAIN, suggested_area="Ballroom"
    )
    async_add_entities([Dimmer(bridge, n) for n in range(entry.data["lights"])])


class Dimmer(LightEntity):
    """Each call changes its brightness."""

    _attr_color_mode = ColorMode.BRIGHTNESS
    _attr_has_entity_name = True
    _attr_should_poll = False
    _attr_supported_color_modes = {ColorMode.BRIGHTNESS}

    def __init__(self, bridge, number):
        self._attr_device_info = bridge
        self._attr_name = f"Dimmer {number}"
        self._attr_unique_id = str(number)
        self._calls = 0

    async def async_turn_on(self, **kwargs):
        self._calls += 1
        self._attr_is_on, self._attr_brightness = True, 1 + self._calls % 250
        self.async_write_ha_state()
