"""A platform of the oldest kind, which runs in a thread."""

from homeassistant.components.switch import SwitchEntity


def setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Pen()])


class Pen(SwitchEntity):
    _attr_name = _attr_unique_id = "Pen"
    _attr_is_on = False

    def turn_on(self):
        self._attr_is_on = True
