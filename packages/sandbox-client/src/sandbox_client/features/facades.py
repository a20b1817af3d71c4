"""Stand-ins for the parts of Home Assistant that serve its users.

They bind no port. An integration can register with them, so it loads, and each
registration is reported as a gap.
"""

from collections.abc import Collection
from typing import Any

from aiohttp import web
from homeassistant.components.http import StaticPathConfig
from homeassistant.helpers.http import KEY_HASS

from .base import Feature
from .gaps import GapReporter

# Where components keep what is registered with them, and what that is called.
_REGISTRIES = {
    "websocket_api": "WebSocket command",
    "webhook": "webhook",
    "frontend_panels": "panel",
    "frontend_extra_module_url": "frontend script",
    "frontend_extra_js_url_es5": "frontend script",
}


class Facades(Feature):
    """The child's `http`, `websocket_api`, `webhook` and `frontend`."""

    def register(self) -> None:
        """Put the stand-ins where the real ones would be."""
        gaps = self.features.gaps
        http: Any = _Http(gaps)
        self.hass.http = http
        for key, kind in _REGISTRIES.items():
            self.hass.data[key] = _Registrations(gaps, kind)


class _Http:
    """Stands in for `hass.http`."""

    def __init__(self, gaps: GapReporter) -> None:
        self._gaps = gaps
        self.app = web.Application()
        self.app[KEY_HASS] = gaps.hass
        api = gaps.hass.config.api
        self.server_port = api.port if api else None

    def register_view(self, view: Any) -> None:
        self._gaps.report("HTTP view", getattr(view, "url", type(view).__name__))

    def register_redirect(self, url: str, *args: Any, **kwargs: Any) -> None:
        self._gaps.report("HTTP view", url)

    async def async_register_static_paths(
        self, configs: Collection[StaticPathConfig]
    ) -> None:
        for config in configs:
            self._gaps.report("static path", config.url_path)


class _Registrations(dict[str, Any]):
    """Stands in for a component's dictionary of handlers, or its set of URLs."""

    def __init__(self, gaps: GapReporter, kind: str) -> None:
        super().__init__()
        self._gaps = gaps
        self._kind = kind

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, value)
        # A webhook's id is a secret, so it goes by its name.
        self._gaps.report(self._kind, value.name if self._kind == "webhook" else key)

    def add(self, url: str) -> None:
        self[url] = None

    def remove(self, url: str) -> None:
        self.pop(url, None)
