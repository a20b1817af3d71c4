from homeassistant.components.camera import Camera


class Eye(Camera):
    _attr_name = "Dependent"


async def async_setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Eye()])
