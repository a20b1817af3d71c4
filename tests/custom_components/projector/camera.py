from homeassistant.components.camera import (
    Camera,
    CameraEntityFeature,
    get_dynamic_camera_stream_settings,
)
from homeassistant.components.stream import create_stream
from homeassistant.core import SupportsResponse


async def async_setup_platform(hass, config, add, discovery_info=None):
    add([custom := Custom(config["url"]), Odd(config["url"])])

    async def look(call):
        stream = custom.stream
        return {"preload": stream and stream.dynamic_stream_settings.preload_stream}

    hass.services.async_register(
        "projector", "look", look, supports_response=SupportsResponse.ONLY
    )


class Base(Camera):
    _attr_supported_features = CameraEntityFeature.STREAM

    def __init__(self, url):
        super().__init__()
        self._attr_name = self._attr_unique_id = type(self).__name__
        self.url = url


class Custom(Base):
    """Has no source to give, and makes its stream itself."""

    async def async_create_stream(self):
        settings = await get_dynamic_camera_stream_settings(self.hass, self.entity_id)
        self.stream = self.stream or create_stream(self.hass, self.url, {}, settings)
        return self.stream


class Odd(Base):
    """Has a source that only FFmpeg understands."""

    async def stream_source(self):
        return f"async:{self.url}"
