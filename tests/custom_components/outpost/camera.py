from homeassistant.components import network
from homeassistant.components.camera import Camera, CameraEntityFeature

from . import HELPER_PORT


async def async_setup_entry(hass, entry, async_add_entities):
    outer = await network.async_get_source_ip(hass)
    async_add_entities([Helped("Inner", "127.0.0.1"), Helped("Outer", outer)])


class Helped(Camera):
    _attr_supported_features = CameraEntityFeature.STREAM

    def __init__(self, name, host):
        super().__init__()
        self._attr_name = name
        self._host = host

    async def stream_source(self):
        return f"http://{self._host}:{HELPER_PORT}/film"
