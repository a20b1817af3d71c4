"""A WebRTC provider on main, as go2rtc is. It opens no source, and only names it."""

from homeassistant.components.camera import (
    CameraWebRTCProvider,
    WebRTCAnswer,
    async_register_webrtc_provider,
)
from homeassistant.helpers import config_validation as cv

CONFIG_SCHEMA = cv.empty_config_schema("relay")


async def async_setup(hass, config):
    async_register_webrtc_provider(hass, Relay())
    return True


class Relay(CameraWebRTCProvider):
    domain = "relay"

    def async_is_supported(self, stream_source):
        return True

    async def async_handle_async_webrtc_offer(self, camera, offer, session_id, send):
        send(WebRTCAnswer(await camera.stream_source()))

    async def async_on_webrtc_candidate(self, session_id, candidate):
        pass

    async def async_get_image(self, camera, width=None, height=None):
        return b"from the relay"

    async def async_unregister_camera(self, camera):
        camera.hass.bus.async_fire("relay_dropped", {"camera": camera.entity_id})
