"""Keeps main's copy of restore state fresh, for the case of a crash.

Home Assistant saves restore state every 15 minutes and when it stops. That goes
through a store like any other. A crash would lose what came after.
"""

import logging
from typing import Any

from homeassistant.core import callback
from homeassistant.helpers.json import json_bytes
from homeassistant.helpers.restore_state import RestoreEntity

from sandbox_protocol.messages.restore_pb2 import Checkpoint
from sandbox_protocol.records import sendable

from .._seams.releases import stored_state
from .base import Feature

_LOGGER = logging.getLogger(__name__)


class Checkpoints(Feature):
    """Sends what each changed entity would restore from, once per turn of the loop."""

    def register(self) -> None:
        """Start with nothing changed."""
        self._changed: dict[int, RestoreEntity] = {}

    def mark(self, handle: int, entity: Any) -> None:
        """Note that an entity wrote its state."""
        if not self._changed:
            self.hass.loop.call_soon(self.flush)
        self._changed[handle] = entity

    @callback
    def flush(self) -> None:
        """Send the checkpoints that are due."""
        if not self._changed:
            return
        changed, self._changed = self._changed, {}
        for handle, entity in changed.items():
            if (state := self.hass.states.get(entity.entity_id)) is None:
                continue
            try:
                stored = stored_state(entity, state)
                self.channel.push(
                    Checkpoint(handle=handle, stored_state=sendable(json_bytes(stored)))
                )
            except Exception:
                # Home Assistant's next save has the state, or reports the fault.
                _LOGGER.debug("No checkpoint of %s", entity.entity_id, exc_info=True)
