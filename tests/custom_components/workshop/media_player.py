from homeassistant.components.media_player import (
    MediaPlayerEntity,
    MediaPlayerEntityFeature,
    SearchMedia,
)

from . import Part


async def async_setup_entry(hass, entry, add):
    add([Radio(entry, "radio")])


class Radio(Part, MediaPlayerEntity):
    _attr_supported_features = MediaPlayerEntityFeature.SEARCH_MEDIA

    async def async_search_media(self, query):
        self.tell("a user asks" if self._context.user_id else "no one asks")
        return SearchMedia(result=[])
