"""Takes the states that an integration sets without an entity."""

from functools import partial

from homeassistant.core import split_entity_id
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import entity_sources

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.states_pb2 import SetState
from sandbox_protocol.records import acceptable
from sandbox_protocol.text import one_line
from sandbox_protocol.values.shown import mend_labels

from ..limits import MAX_ENTITIES
from .base import Feature


class StateMirror(Feature):
    """Sets a bare state, if its id is no one else's."""

    def register(self) -> None:
        """Take the child's states."""
        self._owners: dict[str, str] = {}
        self.channel.on_push(SetState, self._on_set)

    @property
    def is_busy(self) -> bool:
        """Return whether the child has a state."""
        return bool(self._owners)

    def owner(self, entity_id: str) -> str | None:
        """Return the child's integration that has set a state, in any process."""
        for domain, stand_in in self.bridge.hosted.items():
            if entity_id in stand_in.presence.entities.bare:
                return domain
        return None

    def _on_set(self, message: SetState) -> None:
        if self.bridge.has_left:
            return
        states, entity_id = self.hass.states, message.entity_id
        owner = self._owners.get(entity_id) or self._claim(entity_id)
        if owner is None or not self._is_bare(entity_id):
            raise ProtocolError(
                f"The state of {one_line(entity_id)} is not this sandbox's"
            )
        context = self.bridge.contexts.restore(message.context_id)
        roster = self.bridge.hosted[owner].presence.entities
        if message.HasField("state"):
            attributes = self.values.shown.decode_dict(acceptable(message.attributes))
            mend_labels(attributes)
            force = message.force_update and not roster.is_starting(entity_id)
            self._owners[entity_id] = owner
            state = message.state
            write = partial(
                states.async_set, entity_id, state, attributes, force, context
            )
            roster.set_bare(entity_id, state, write)
        else:
            states.async_remove(entity_id, context)
            roster.forget_bare(entity_id)
            self._owners.pop(entity_id, None)
        self.bridge.pacer.note(len(message.attributes))

    def _is_bare(self, entity_id: str) -> bool:
        return not (
            entity_id in entity_sources(self.hass)
            or er.async_get(self.hass).async_is_registered(entity_id)
        )

    def _claim(self, entity_id: str) -> str | None:
        """Return the integration that may take an id that is new to the child."""
        if len(self._owners) >= MAX_ENTITIES:
            raise ProtocolError(
                f"{one_line(entity_id)} is over the limit of {MAX_ENTITIES} states"
            )
        if earlier := self.owner(entity_id):
            return earlier
        if (
            not self.hass.states.async_available(entity_id)
            or entity_id != entity_id.lower()
        ):
            return None
        domain = split_entity_id(entity_id)[0]
        may_have = self.bridge.entities.may_have
        return next(
            (each for each in self.bridge.hosted if may_have(each, domain)), None
        )
