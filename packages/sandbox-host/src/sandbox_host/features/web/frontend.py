"""Adds the child's panels and scripts to the frontend, once an admin has agreed."""

from collections.abc import Callable
from functools import partial
import re

from homeassistant.components import frontend
from homeassistant.core import callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.util.json import json_loads_object

from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.messages.web.frontend_pb2 import Addition

from ...access.consent import SIGNAL_CONSENT
from ...ha.releases import vol
from ...model.limits import MAX_GAPS
from ..base import Feature, require_size
from .local_files import async_serve_script
from .script_consent import async_want, has_consent

type _Key = tuple[str, int, str]

_TEXT = vol.Any(None, str)
_PANEL = vol.Schema(
    {
        vol.Required("component_name"): str,
        "config": vol.Any(None, dict),
        "config_panel_domain": _TEXT,
        "require_admin": vol.Coerce(bool),
        "show_in_sidebar": vol.Coerce(bool),
        "sidebar_default_visible": vol.Coerce(bool),
        "sidebar_icon": _TEXT,
        "sidebar_title": _TEXT,
    }
)


class FrontendMirror(Feature):
    """Main's half of the child's panels and scripts."""

    def register(self) -> None:
        """Follow the child's additions, and the admin's answers."""
        self._wanted: dict[_Key, Addition] = {}
        self.peer.on_push(Addition, self._on_addition)
        self.subscriptions.append(
            async_dispatcher_connect(self.hass, SIGNAL_CONSENT, self._update)
        )

    def _on_addition(self, message: Addition) -> None:
        hosted = self.integrations[message.integration]
        key = (hosted.domain, message.kind, message.name)
        self._wanted.pop(key, None)
        if self.peer.has_left:
            return
        if not hosted.presence.take_over(self.peer, key, message):
            hosted.presence.drop(key)
        if not message.removed:
            require_size(
                "An addition to the frontend", message.ByteSize(), MAX_RECORD_BYTES
            )
            if message.kind == Addition.KIND_PANEL:
                _PANEL(json_loads_object(message.json))
            # The question must be able to name them all.
            if sum(each[0] == hosted.domain for each in self._wanted) < MAX_GAPS:
                self._wanted[key] = message
            else:
                hosted.gaps.async_add("frontend addition", message.name)
        self._update(hosted.domain)

    @callback
    def _update(self, domain: str) -> None:
        if domain not in self.integrations:
            return
        answer = has_consent(self.hass, domain)
        wanted = [key for key in self._wanted if key[0] == domain]
        presence = self.integrations[domain].presence
        for key in wanted:
            message = self._wanted[key]
            if not answer:
                presence.drop(key)
            elif not presence.has(key) and (undo := self._add(message)):
                presence.put(self.peer, key, message, undo)
        async_want(self.hass, domain, "additions", (name for _, _, name in wanted))

    def _add(self, message: Addition) -> Callable[[], None] | None:
        """Make an addition, and return what undoes it."""
        hass, name = self.hass, message.name
        hosted = self.integrations[message.integration]
        if message.kind == Addition.KIND_PANEL:
            if (
                frontend.async_panel_exists(hass, name)
                or not re.fullmatch(r"[\w.-]+", name)
                or not self.authority.may_name_route(hosted.domain, [name])
            ):
                hosted.gaps.async_add("taken panel", name)
                return None
            fields = _PANEL(json_loads_object(message.json))
            custom = (fields.get("config") or {}).get("_panel_custom")
            for url in custom.values() if isinstance(custom, dict) else ():
                async_serve_script(hass, hosted, url)
            frontend.async_register_built_in_panel(
                hass, frontend_url_path=name, **fields
            )
            return partial(frontend.async_remove_panel, hass, name)
        es5 = message.kind == Addition.KIND_ES5_SCRIPT
        key = frontend.DATA_EXTRA_JS_URL_ES5 if es5 else frontend.DATA_EXTRA_MODULE_URL
        if key not in hass.data:
            hosted.gaps.async_add("frontend script", name)
            return None
        async_serve_script(hass, hosted, name)
        if name in hass.data[key].urls:
            # It is loaded anyway, and is not the child's to remove.
            return None
        frontend.add_extra_js_url(hass, name, es5)
        return partial(frontend.remove_extra_js_url, hass, name, es5)
