"""Keeps main's copy of restore state fresh, for the case of a crash.

Home Assistant saves restore state every 15 minutes and when it stops. That goes
through a store like any other. A crash would lose what came after.
"""

from contextlib import suppress
import logging
from typing import Any

from homeassistant.core import State
from homeassistant.helpers.json import json_bytes

from sandbox_protocol.errors import EncodeError
from sandbox_protocol.messages.storage.restore_pb2 import Checkpoint
from sandbox_protocol.records import fitted, sendable

from ...ha.releases import stored_state
from ..base import Feature

_LOGGER = logging.getLogger(__name__)


class Checkpoints(Feature):
    """Sends what an entity would restore from, ahead of each of its states."""

    def send(self, handle: int, entity: Any, state: State) -> None:
        """Call this before the state is sent, so that main never shows a newer one."""
        try:
            stored = self._encode(entity, state)
            self.channel.push(Checkpoint(handle=handle, stored_state=stored))
        except Exception:
            # Home Assistant's next save has the state, or reports the fault.
            _LOGGER.debug("No checkpoint of %s", entity.entity_id, exc_info=True)

    def _encode(self, entity: Any, state: State) -> bytes:
        """Return the state as it is or, if JSON cannot hold that, as main shows it."""
        with suppress(TypeError, EncodeError):
            return sendable(json_bytes(stored_state(entity, state)))
        record, _ = fitted(self.values, state.as_dict())
        shown = State.from_dict(self.values.shown.decode_dict(record))
        assert shown
        return sendable(json_bytes(stored_state(entity, shown)))
