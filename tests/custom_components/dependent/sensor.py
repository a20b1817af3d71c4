from homeassistant.components.sensor import SensorEntity


class Total(SensorEntity):
    _attr_name = "Dependent"
    _attr_native_value = 7


async def async_setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Total()])
