"""A sensor for each page."""

from homeassistant.components.sensor import SensorEntity


async def async_setup_platform(hass, config, async_add_entities, discovery_info=None):
    sensor = SensorEntity()
    sensor._attr_name = sensor._attr_unique_id = discovery_info["name"]
    sensor._attr_native_value = discovery_info["text"].async_render()
    async_add_entities([sensor])
