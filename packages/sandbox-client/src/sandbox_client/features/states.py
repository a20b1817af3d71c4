"""Mirrors the states that an integration sets without an entity."""

from typing import Any

from homeassistant.const import ATTR_RESTORED
from homeassistant.core import Event, EventStateChangedData, callback
from homeassistant.helpers.entity import entity_sources

from sandbox_protocol.messages.states_pb2 import SetState
from sandbox_protocol.records import fitted
from sandbox_protocol.text import well_formed

from .base import Feature


class StateMirror(Feature):
    """Forwards `hass.states.async_set`. Main refuses an id that is someone else's."""

    def register(self) -> None:
        """Start with none sent."""
        self._sent: set[str] = set()
        self._of_entities = entity_sources(self.hass)

    def _is_bare(self, data: Any) -> bool:
        entity_id, state = data["entity_id"], data["new_state"]
        if state is None:
            return entity_id in self._sent
        return (
            entity_id not in self._of_entities
            and not self.features.reading.is_foreign(entity_id)
            and ATTR_RESTORED not in state.attributes
        )

    @callback
    def on_state(self, event: Event[EventStateChangedData]) -> None:
        """Take a change of a state that is no mirrored entity's."""
        if not self._is_bare(event.data):
            return
        entity_id = event.data["entity_id"]
        message = SetState(entity_id=entity_id, context_id=event.context.id)
        gaps = self.features.gaps
        if (state := event.data["new_state"]) is None:
            self._sent.remove(entity_id)
            self.channel.push(message)
        elif not self.features.entities.crosses(state.domain):
            gaps.report("setting the state of", entity_id)
        else:
            self._sent.add(entity_id)
            message.state = well_formed(state.state)
            message.attributes, cut = fitted(self.values, state.attributes)
            message.force_update = state.last_changed == state.last_updated
            self.channel.push(message)
            if cut:
                self.features.refusals.report(None, f"The state of {entity_id}", cut)
