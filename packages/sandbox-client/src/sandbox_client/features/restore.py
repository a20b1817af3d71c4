"""Keeps main's copy of restore state fresh, for the case of a crash.

Home Assistant saves restore state every 15 minutes and when it stops. That goes
through a store like any other. A crash would lose what came after.
"""

import logging
from typing import Any

from homeassistant.core import State
from homeassistant.helpers.json import json_bytes

from sandbox_protocol.messages.restore_pb2 import Checkpoint
from sandbox_protocol.records import sendable

from .._seams.releases import stored_state
from .base import Feature

_LOGGER = logging.getLogger(__name__)


class Checkpoints(Feature):
    """Sends what an entity would restore from, ahead of each of its states."""

    def register(self) -> None:
        """Handle nothing: these only travel up."""

    def send(self, handle: int, entity: Any, state: State) -> None:
        """Call this before the state is sent, so that main never shows a newer one."""
        try:
            stored = json_bytes(stored_state(entity, state))
            self.channel.push(Checkpoint(handle=handle, stored_state=sendable(stored)))
        except Exception:
            # Home Assistant's next save has the state, or reports the fault.
            _LOGGER.debug("No checkpoint of %s", entity.entity_id, exc_info=True)
