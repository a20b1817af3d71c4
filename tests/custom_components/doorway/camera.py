from homeassistant.components import stream
from homeassistant.components.camera import (
    Camera,
    CameraEntityFeature,
    DynamicStreamSettings,
)
from homeassistant.core import SupportsResponse


async def async_setup_entry(hass, entry, async_add_entities):
    async_add_entities([camera := Doorway(entry.data["url"])])

    async def look(call):
        if source := call.data.get("check"):
            try:
                await stream.async_check_stream_client_error(hass, source)
            except stream.StreamOpenClientError as err:
                return {"error": err.error_code.name}
        if source := call.data.get("make"):
            made = stream.create_stream(hass, source, {}, DynamicStreamSettings())
            made.add_provider("hls")
            return {"url": made.endpoint_url("hls")}
        outputs = camera.stream.outputs() if camera.stream else {}
        return {name: each.last_segment is not None for name, each in outputs.items()}

    hass.services.async_register(
        "doorway", "look", look, supports_response=SupportsResponse.ONLY
    )


class Doorway(Camera):
    _attr_name = "Doorway"
    _attr_supported_features = CameraEntityFeature.STREAM

    def __init__(self, url):
        super().__init__()
        self._url = url

    async def stream_source(self):
        return self._url
