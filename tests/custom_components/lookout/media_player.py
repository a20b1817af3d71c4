from homeassistant.components.media_player import MediaPlayerEntity


async def async_setup_entry(hass, entry, add):
    add([Radio(entry.data["url"])])


class Radio(MediaPlayerEntity):
    _attr_name = "radio"
    _attr_state = "playing"
    _attr_media_image_hash = "cover"

    def __init__(self, url):
        self._attr_media_image_url = f"{url}/cover"
