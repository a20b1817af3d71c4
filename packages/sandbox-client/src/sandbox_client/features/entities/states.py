"""Mirrors the states that an integration sets without an entity."""

from typing import Any

from homeassistant.const import ATTR_RESTORED
from homeassistant.core import Event, EventStateChangedData
from homeassistant.helpers.entity import entity_sources

from sandbox_protocol.messages.entities.states_pb2 import SetState
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import fitted
from sandbox_protocol.text import well_formed

from ..base import Feature
from ..reporting.gaps import GapReporter
from ..reporting.refusals import RefusalReporter
from ..shared_home.reading import StateReplica
from .entities import EntityBridge


class StateMirror(Feature):
    """Forwards `hass.states.async_set`. Main refuses an id that is someone else's."""

    entities = needs(EntityBridge)
    gaps = needs(GapReporter)
    reading = needs(StateReplica)
    refusals = needs(RefusalReporter)

    def register(self) -> None:
        """Start with none sent."""
        self._sent: set[str] = set()
        self._of_entities = entity_sources(self.hass)
        self.entities.on_other_state = self._on_state

    def _is_bare(self, data: Any) -> bool:
        entity_id, state = data["entity_id"], data["new_state"]
        if state is None:
            return entity_id in self._sent
        return (
            entity_id not in self._of_entities
            and not self.reading.is_foreign(entity_id)
            and ATTR_RESTORED not in state.attributes
        )

    def _on_state(self, event: Event[EventStateChangedData]) -> None:
        if not self._is_bare(event.data):
            return
        entity_id = event.data["entity_id"]
        message = SetState(entity_id=entity_id, context_id=event.context.id)
        gaps = self.gaps
        if (state := event.data["new_state"]) is None:
            self._sent.remove(entity_id)
            self.channel.push(message)
        elif not self.entities.crosses(state.domain):
            gaps.report("setting the state of", entity_id)
        else:
            self._sent.add(entity_id)
            message.state = well_formed(state.state)
            message.attributes, cut = fitted(self.values, state.attributes)
            message.force_update = state.last_changed == state.last_updated
            self.channel.push(message)
            if cut:
                self.refusals.report(None, f"The state of {entity_id}", cut)
