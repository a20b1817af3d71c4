from homeassistant.components.camera import (
    Camera,
    CameraEntityFeature,
    WebRTCAnswer,
    WebRTCCandidate,
    WebRTCClientConfiguration,
)
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.aiohttp_client import (
    async_aiohttp_proxy_web,
    async_get_clientsession,
)
from webrtc_models import RTCConfiguration, RTCIceCandidateInit, RTCIceServer


async def async_setup_entry(hass, entry, add):
    url = entry.data["url"]
    add([Porch(url), Gate(url), Attic(url), Bell(url)])


class Base(Camera):
    _attr_supported_features = CameraEntityFeature.STREAM | CameraEntityFeature.ON_OFF

    def __init__(self, url):
        super().__init__()
        self._attr_name = self._attr_unique_id = type(self).__name__
        self.url = url

    def tell(self, what):
        self.hass.bus.async_fire("lookout_heard", {"what": what})


class Porch(Base):
    """Has stills of `width` KiB."""

    async def async_camera_image(self, width=None, height=None):
        return bytes(range(256)) * 4 * (width or 1)

    async def stream_source(self):
        return f"{self.url}/video"

    async def async_turn_off(self):
        self._attr_is_on = False


class Gate(Base):
    """Passes on a device's MJPEG stream, and takes its stills from a provider."""

    use_stream_for_stills = True

    async def stream_source(self):
        return f"{self.url}/gate"

    async def handle_async_mjpeg_stream(self, request):
        if "broken" in request.query:
            opening = self._time_out()
        else:
            opening = async_get_clientsession(self.hass).get(f"{self.url}/mjpeg")
        try:
            return await async_aiohttp_proxy_web(self.hass, request, opening)
        finally:
            self.tell("the viewer left")

    async def _time_out(self):
        raise TimeoutError


class Attic(Base):
    """Has a source that only a local integration may have."""

    async def stream_source(self):
        return f"ffmpeg:{self.url}/attic"


class Bell(Base):
    """Speaks WebRTC itself."""

    def _async_get_webrtc_client_configuration(self):
        servers = [RTCIceServer("stun:bell.invalid")]
        return WebRTCClientConfiguration(
            configuration=RTCConfiguration(servers), data_channel="chime"
        )

    async def async_handle_async_webrtc_offer(self, offer_sdp, session_id, send):
        if offer_sdp == "bad":
            raise HomeAssistantError("That is no offer")
        self.send = send
        send(WebRTCAnswer(f"answer to {offer_sdp}"))

    async def async_on_webrtc_candidate(self, session_id, candidate):
        self.send(WebRTCCandidate(RTCIceCandidateInit("b", sdp_mid=candidate.sdp_mid)))

    def close_webrtc_session(self, session_id):
        self.tell("the session closed")
