"""A camera's own WebRTC settings, for which the only hook is not public.

It is not in a `NEEDS`, since checking would import the camera domain.
"""

from typing import Any

CLIENT_CONFIGURATION = "_async_get_webrtc_client_configuration"


class ConfigurableCamera:
    """Comes before `Camera`."""

    def own_client_configuration(self) -> Any:
        """Return a new WebRTC configuration, to which main adds its ICE servers."""
        raise NotImplementedError

    def _async_get_webrtc_client_configuration(self) -> Any:
        return self.own_client_configuration()
