"""Names what an integration loses by reaching for objects in another process."""

import re
from typing import Any

from homeassistant.const import BASE_PLATFORMS, EVENT_COMPONENT_LOADED
from homeassistant.core import Event

from sandbox_protocol.messages.reporting.gaps_pb2 import Reach

from ...model.limits import MAX_NAME_CHARS, MAX_REACHES
from ...placement.links import partners
from ...util.phrases import Phrase
from ..base import Feature
from ..connectivity.broker.connection import MQTT
from ..hosted import DATA_HOSTED, HostedIntegration

# What a user knows a component's objects as.
_OBJECTS = {
    **{
        each: Phrase(f"reach.objects.{each}")
        for each in (
            *("blueprint", "frontend", "hassio", "lovelace"),
            *("recorder", "trace", "websocket_api"),
        )
    },
    **{each: Phrase("reach.entities", {"domain": each}) for each in BASE_PLATFORMS},
}
# What a user knows an integration's module as.
_PARTS = {
    **{each: each for each in ("config_flow", "diagnostics", "repairs", "services")},
    **dict.fromkeys(BASE_PLATFORMS, "entities"),
}


class ReachCollector(Feature):
    """Makes a gap of each look-up that would have found something on main."""

    def register(self) -> None:
        """Take the child's reports. It is told nothing in return."""
        self._waiting: list[Reach] = []
        self.peer.on_push(Reach, self._on_reach)
        self.listen(EVENT_COMPONENT_LOADED, self._on_loaded)

    def attach(self, hosted: HostedIntegration) -> None:
        """Name the integrations that it works with only in one process."""
        for other in () if hosted.custom_folder else partners(hosted.domain):
            there = self.hass.data[DATA_HOSTED].get(other)
            lost = Phrase("reach.integration", {"domain": other}).in_words(self.hass)
            if there and there.group == self.group.name:
                hosted.gaps.async_remove("direct access to", lost)
            elif self.hass.config_entries.async_entries(other, include_ignore=False):
                hosted.gaps.async_add("direct access to", lost)

    def _on_reach(self, reach: Reach) -> None:
        if reach.ByteSize() > 3 * MAX_NAME_CHARS or self._add_gap(reach):
            return
        if len(self._waiting) < MAX_REACHES:
            self._waiting.append(reach)

    def _on_loaded(self, _: Event[Any]) -> None:
        for hosted in self.integrations.values():
            self.attach(hosted)
        # The child reports each only once, however often it looks again.
        self._waiting = [each for each in self._waiting if not self._add_gap(each)]

    def _add_gap(self, reach: Reach) -> bool:
        if lost := self._entity(reach.entity_id) or self._objects(reach.key):
            if part := _PARTS.get(reach.module):
                words = {"lost": lost.in_words(self.hass), "domain": reach.module}
                lost = Phrase(f"reach.part.{part}", words)
            self.integrations[reach.integration].gaps.async_add(
                "direct access to", lost.in_words(self.hass)
            )
        return bool(lost)

    def _entity(self, entity_id: str) -> Phrase | None:
        if self.hass.states.get(entity_id) and not self.authority.owns_entity(
            entity_id
        ):
            return Phrase("reach.entity", {"entity_id": entity_id})
        return None

    def _objects(self, key: str) -> Phrase | None:
        """Return what a key of `hass.data` holds, going by whom it is named after."""
        hass = self.hass
        prefixes = [key[: each.start()] for each in re.finditer(r"[._-]|\Z", key)]
        for domain in reversed(prefixes):
            hosted = hass.data[DATA_HOSTED].get(domain)
            if domain == MQTT and not hosted:
                # The child has these keys whenever main does, and names what they lack.
                break
            if domain in self.integrations or (
                hosted and hosted.group == self.group.name
            ):
                break
            if domain in hass.config.components and (
                key in hass.data or (hosted and key == domain)
            ):
                return _OBJECTS.get(
                    domain, Phrase("reach.integration", {"domain": domain})
                )
        return None
