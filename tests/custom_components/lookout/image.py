from datetime import UTC, datetime

from homeassistant.components.image import ImageEntity


async def async_setup_entry(hass, entry, add):
    add([Map(hass, entry.data["url"])])


class Map(ImageEntity):
    _attr_name = _attr_unique_id = "map"
    _attr_image_last_updated = datetime(2020, 1, 2, tzinfo=UTC)

    def __init__(self, hass, url):
        super().__init__(hass)
        self._attr_image_url = f"{url}/map"
