"""Names what an integration loses by reaching for objects in another process."""

import re
from typing import Any

from homeassistant.const import BASE_PLATFORMS, EVENT_COMPONENT_LOADED
from homeassistant.core import Event

from sandbox_protocol.messages.gaps_pb2 import Reach

from ..broker.connection import MQTT
from ..limits import MAX_NAME_CHARS, MAX_REACHES
from ..stand_ins import DATA_STAND_INS
from .base import Feature

# What a user knows a component's objects as.
_OBJECTS = {
    "blueprint": "your blueprints",
    "frontend": "the sidebar's panels and the themes",
    "hassio": "the Supervisor and its apps",
    "lovelace": "your dashboards and their resources",
    "recorder": "the recorder and its database",
    "trace": "the traces of automations and scripts",
    "websocket_api": "other integrations' WebSocket commands",
    **{each: f"other integrations' {each} entities" for each in BASE_PLATFORMS},
}
# What a user knows an integration's module as.
_PARTS = {
    "config_flow": "its forms",
    "diagnostics": "its diagnostics",
    "repairs": "its repairs",
    "services": "its actions",
    **{each: f"its {each} entities" for each in BASE_PLATFORMS},
}


class ReachCollector(Feature):
    """Makes a gap of each look-up that would have found something on main."""

    def register(self) -> None:
        """Take the child's reports. It is told nothing in return."""
        self._waiting: list[Reach] = []
        self.channel.on_push(Reach, self._on_reach)
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def _on_reach(self, reach: Reach) -> None:
        self.bridge.own_integration(reach.integration)
        if reach.ByteSize() > 3 * MAX_NAME_CHARS or self._add_gap(reach):
            return
        if len(self._waiting) < MAX_REACHES:
            self._waiting.append(reach)

    def _on_loaded(self, _: Event[Any]) -> None:
        # The child reports each only once, however often it looks again.
        self._waiting = [each for each in self._waiting if not self._add_gap(each)]

    def _add_gap(self, reach: Reach) -> bool:
        if lost := self._entity(reach.entity_id) or self._objects(reach.key):
            part = _PARTS.get(reach.module)
            self.bridge.own_integration(reach.integration).gaps.async_add(
                "direct access to", f"{lost}, for {part}" if part else lost
            )
        return bool(lost)

    def _entity(self, entity_id: str) -> str | None:
        if self.hass.states.get(entity_id) and not self.bridge.grants.is_own(entity_id):
            return f"the entity {entity_id}"
        return None

    def _objects(self, key: str) -> str | None:
        """Return what a key of `hass.data` holds, going by whom it is named after."""
        hass, hosted = self.hass, self.bridge.hosted
        prefixes = [key[: each.start()] for each in re.finditer(r"[._-]|\Z", key)]
        for domain in reversed(prefixes):
            stand_in = hass.data[DATA_STAND_INS].by_domain.get(domain)
            if domain == MQTT and not stand_in:
                # The child has these keys whenever main does, and names what they lack.
                break
            if domain in hosted or (
                stand_in and stand_in.supervisor is self.bridge.supervisor
            ):
                break
            if domain in hass.config.components and (
                key in hass.data or (stand_in and key == domain)
            ):
                return _OBJECTS.get(domain, f"the integration {domain}")
        return None
