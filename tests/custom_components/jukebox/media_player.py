from homeassistant.components import media_source
from homeassistant.components.media_player import (
    BrowseError,
    MediaPlayerEntity,
    MediaPlayerEntityFeature,
    async_process_play_media_url,
)

from .media_source import track


async def async_setup_entry(hass, entry, async_add_entities):
    async_add_entities([Player()])


class Player(MediaPlayerEntity):
    _attr_name = "Jukebox"
    _attr_state = "playing"
    _attr_supported_features = (
        MediaPlayerEntityFeature.BROWSE_MEDIA | MediaPlayerEntityFeature.PLAY_MEDIA
    )

    async def async_browse_media(self, media_content_type=None, media_content_id=None):
        if media_content_type == "thumbnail":
            return track("a", media_content_id)
        if media_content_type == "resolve":
            await media_source.async_resolve_media(self.hass, media_content_id, None)
        raise BrowseError("Nothing here")

    async def async_play_media(self, media_type, media_id, **kwargs):
        if media_type == "file":
            media = await media_source.async_resolve_media(self.hass, media_id, None)
            self._attr_media_content_id = str(media.path)
        else:
            url = async_process_play_media_url(self.hass, media_id)
            self._attr_media_content_id = url
