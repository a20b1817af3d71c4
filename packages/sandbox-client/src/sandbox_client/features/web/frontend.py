"""Tells main of the panels and scripts that integrations add to the frontend."""

from functools import partial
from typing import Any

from homeassistant.helpers.json import json_bytes

from sandbox_protocol.messages.web.frontend_pb2 import Addition
from sandbox_protocol.ordering import needs

from ...ha.components import tables as seam
from ..base import Feature
from ..reporting.gaps import GapReporter
from ..watched_dict import WatchedDict

_PANEL_FIELDS = (
    "component_name",
    "config",
    "config_panel_domain",
    "require_admin",
    "show_in_sidebar",
    "sidebar_default_visible",
    "sidebar_icon",
    "sidebar_title",
)


class FrontendMirror(Feature):
    """The child's `frontend`."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Watch the tables of panels and scripts."""
        self._owners: dict[tuple[int, str], str] = {}
        for key, table, kind in (
            (seam.PANELS, WatchedDict, Addition.KIND_PANEL),
            (seam.MODULES, _Urls, Addition.KIND_MODULE),
            (seam.ES5_SCRIPTS, _Urls, Addition.KIND_ES5_SCRIPT),
        ):
            self.hass.data[key] = table(partial(self._on_change, kind))

    def _on_change(self, kind: Addition.Kind.ValueType, name: str, value: Any) -> None:
        owner = self._owners.pop((kind, name), None) or self.gaps.culprit()
        if owner is None:
            return
        message = Addition(
            integration=owner, kind=kind, name=name, removed=value is None
        )
        if value is not None:
            self._owners[kind, name] = owner
            if kind == Addition.KIND_PANEL:
                fields = {each: getattr(value, each) for each in _PANEL_FIELDS}
                message.json = json_bytes(fields)
        self.channel.push(message)


class _Urls(WatchedDict[str, Any]):
    """Stands in for the frontend's `UrlManager`."""

    @property
    def urls(self) -> frozenset[str]:
        return frozenset(self)

    def add(self, url: str) -> None:
        self[url] = True

    def remove(self, url: str) -> None:
        self.pop(url, None)
