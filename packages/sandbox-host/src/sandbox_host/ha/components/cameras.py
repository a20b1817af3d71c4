"""A camera's own WebRTC settings and provider, whose hooks are not public."""

from typing import TYPE_CHECKING, Any

from homeassistant.components import camera

__all__ = ["async_call_webrtc_provider"]

# Public from 2026.12.
if TYPE_CHECKING or hasattr(camera.webrtc, "async_call_webrtc_provider"):
    from homeassistant.components.camera.webrtc import async_call_webrtc_provider
else:
    async_call_webrtc_provider = camera._async_call_webrtc_provider

CLIENT_CONFIGURATION = "_async_get_webrtc_client_configuration"


class ConfigurableCamera:
    """Comes before `Camera`."""

    def own_client_configuration(self) -> Any:
        """Return a new WebRTC configuration, to which main adds its ICE servers."""
        raise NotImplementedError

    def _async_get_webrtc_client_configuration(self) -> Any:
        return self.own_client_configuration()
