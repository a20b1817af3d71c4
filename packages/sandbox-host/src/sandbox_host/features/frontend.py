"""Adds the child's panels and scripts to the frontend, once an admin has agreed."""

from collections.abc import Callable
from functools import partial
import re

from homeassistant.components import frontend
from homeassistant.core import callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.util.json import json_loads_object

from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.messages.frontend_pb2 import Addition

from .._seams.releases import vol
from ..consent import DATA_CONSENT, SIGNAL_CONSENT
from ..const import DOMAIN
from ..limits import MAX_GAPS
from ..markdown import code
from .base import Feature, require_size
from .web_names import is_foreign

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
        self.channel.on_push(Addition, self._on_addition)
        self.subscriptions.append(
            async_dispatcher_connect(self.hass, SIGNAL_CONSENT, self._update)
        )

    def _on_addition(self, message: Addition) -> None:
        stand_in = self.bridge.own_integration(message.integration)
        key = (stand_in.domain, message.kind, message.name)
        self._wanted.pop(key, None)
        if self.bridge.has_left:
            return
        if not stand_in.presence.take_over(self.bridge, key, message):
            stand_in.presence.drop(key)
        if not message.removed:
            require_size(
                "An addition to the frontend", message.ByteSize(), MAX_RECORD_BYTES
            )
            if message.kind == Addition.KIND_PANEL:
                _PANEL(json_loads_object(message.json))
            # The question must be able to name them all.
            if sum(each[0] == stand_in.domain for each in self._wanted) < MAX_GAPS:
                self._wanted[key] = message
            else:
                stand_in.gaps.async_add("frontend addition", message.name)
        self._update(stand_in.domain)

    @callback
    def _update(self, domain: str) -> None:
        if domain not in self.bridge.hosted:
            return
        allowed = domain in self.hass.data[DATA_CONSENT].domains
        wanted = [key for key in self._wanted if key[0] == domain]
        presence = self.bridge.hosted[domain].presence
        for key in wanted:
            message = self._wanted[key]
            if not allowed:
                presence.drop(key)
            elif not presence.has(key) and (undo := self._add(message)):
                presence.put(self.bridge, key, message, undo)
        if allowed or not wanted:
            ir.async_delete_issue(self.hass, DOMAIN, f"frontend_{domain}")
            return
        ir.async_create_issue(
            self.hass,
            DOMAIN,
            f"frontend_{domain}",
            data={"integration": domain},
            is_fixable=True,
            issue_domain=domain,
            severity=ir.IssueSeverity.WARNING,
            translation_key="frontend",
            translation_placeholders={
                "integration": domain,
                "additions": "\n".join(f"- {code(name)}" for _, _, name in wanted),
            },
        )

    def _add(self, message: Addition) -> Callable[[], None] | None:
        """Make an addition, and return what undoes it."""
        hass, name = self.hass, message.name
        stand_in = self.bridge.hosted[message.integration]
        if message.kind == Addition.KIND_PANEL:
            if (
                frontend.async_panel_exists(hass, name)
                or not re.fullmatch(r"[\w.-]+", name)
                or is_foreign(stand_in, [name])
            ):
                stand_in.gaps.async_add("taken panel", name)
                return None
            fields = _PANEL(json_loads_object(message.json))
            frontend.async_register_built_in_panel(
                hass, frontend_url_path=name, **fields
            )
            return partial(frontend.async_remove_panel, hass, name)
        es5 = message.kind == Addition.KIND_ES5_SCRIPT
        key = frontend.DATA_EXTRA_JS_URL_ES5 if es5 else frontend.DATA_EXTRA_MODULE_URL
        if key not in hass.data:
            stand_in.gaps.async_add("frontend script", name)
            return None
        if name in hass.data[key].urls:
            # It is loaded anyway, and is not the child's to remove.
            return None
        frontend.add_extra_js_url(hass, name, es5)
        return partial(frontend.remove_extra_js_url, hass, name, es5)
