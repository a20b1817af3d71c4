"""Has a WebRTC provider and ICE servers, and looks at other integrations' cameras."""

from homeassistant.components import camera, web_rtc
from homeassistant.core import SupportsResponse
from webrtc_models import RTCIceCandidateInit, RTCIceServer

TURN = RTCIceServer(["turn:usher.invalid:3478?transport=udp"], "name", "first")


class Usher(camera.CameraWebRTCProvider):
    domain = "usher"

    def __init__(self, hass):
        self.tell = lambda *what: hass.bus.async_fire("usher_heard", {"what": what})
        self.sessions = {}

    def async_is_supported(self, stream_source):
        return stream_source.endswith(("/video", "/gate"))

    async def async_handle_async_webrtc_offer(self, device, offer, session_id, send):
        self.sessions[session_id] = send
        name = f"{device.platform.platform_name} {device.unique_id}"
        send(camera.WebRTCAnswer(f"{offer} {name} {await device.stream_source()}"))

    async def async_on_webrtc_candidate(self, session_id, candidate):
        reply = RTCIceCandidateInit("b", sdp_mid=candidate.sdp_mid)
        self.sessions[session_id](camera.WebRTCCandidate(reply))

    def async_close_session(self, session_id):
        self.tell("closed", self.sessions.pop(session_id) is not None)

    async def async_get_image(self, device, width=None, height=None):
        return f"{device.entity_id} at {width}".encode()

    async def async_on_camera_prefs_update(self, device):
        self.tell("prefs", device.entity_id)


async def async_setup(hass, config):
    servers = [RTCIceServer("stun:usher.invalid"), TURN]
    ends = [
        camera.async_register_webrtc_provider(hass, Usher(hass)),
        web_rtc.async_register_ice_servers(hass, lambda: servers),
    ]

    async def peek(call):
        entity_id = call.data["camera"]
        source = await camera.async_get_stream_source(hass, entity_id)
        image = await camera.async_get_image(hass, entity_id, width=200)
        state = hass.states.get(entity_id) if call.data.get("state") else None
        return {
            "source": source,
            "image": [image.content_type, len(image.content)],
            "has_token": state and "access_token" in state.attributes,
        }

    async def renew(call):
        TURN.credential = "second"

    async def end(call):
        while ends:
            ends.pop()()

    register = hass.services.async_register
    register("usher", "peek", peek, supports_response=SupportsResponse.ONLY)
    register("usher", "renew", renew)
    register("usher", "quit", end)
    return True
