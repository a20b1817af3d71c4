"""Takes the states that an integration sets without an entity."""

from functools import partial

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.entities.states_pb2 import SetState
from sandbox_protocol.records import acceptable
from sandbox_protocol.text import one_line
from sandbox_protocol.values.shown import mend_labels

from ...model.limits import MAX_ENTITIES
from ..base import Feature


class StateMirror(Feature):
    """Sets a bare state, if its id is no one else's."""

    def register(self) -> None:
        """Take the child's states."""
        self._set: set[str] = set()
        """The states that this process has set."""
        self.peer.on_push(SetState, self._on_set)

    @property
    def is_busy(self) -> bool:
        """Return whether the child has a state."""
        return bool(self._set)

    def _on_set(self, message: SetState) -> None:
        if self.peer.has_left:
            return
        states, entity_id = self.hass.states, message.entity_id
        if entity_id not in self._set and len(self._set) >= MAX_ENTITIES:
            raise ProtocolError(
                f"{one_line(entity_id)} is over the limit of {MAX_ENTITIES} states"
            )
        owner = self.authority.require_state(entity_id)
        context = self.peer.contexts.restore(message.context_id)
        kept = self.integrations[owner].presence.entities
        if message.HasField("state"):
            attributes = self.values.shown.decode_dict(acceptable(message.attributes))
            mend_labels(attributes)
            force = message.force_update and not kept.is_starting(entity_id)
            self._set.add(entity_id)
            state = message.state
            write = partial(
                states.async_set, entity_id, state, attributes, force, context
            )
            kept.set_bare(entity_id, state, write)
        else:
            states.async_remove(entity_id, context)
            kept.forget_bare(entity_id)
            self._set.discard(entity_id)
        self.peer.pacer.note(len(message.attributes))
