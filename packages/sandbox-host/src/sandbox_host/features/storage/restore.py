"""Holds a child's newest restore state in memory, and saves it if the child crashes."""

import logging
from operator import itemgetter
from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.json import json_bytes
from homeassistant.helpers.restore_state import STORAGE_KEY, STORAGE_VERSION
from homeassistant.util.json import json_loads

from sandbox_protocol.messages.storage.restore_pb2 import Checkpoint
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import acceptable

from ..base import Feature
from ..entities.proxy import ProxyIndex

_LOGGER = logging.getLogger(__name__)


class Checkpoints(Feature):
    """What changed since the child last saved its restore state."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Take the child's checkpoints."""
        self._older: dict[str, bytes] = {}
        self._newest: dict[str, bytes] = {}
        self.peer.on_push(Checkpoint, self._on_checkpoint)

    def _on_checkpoint(self, message: Checkpoint) -> None:
        if proxy := self._proxies.get(message.handle):
            row = proxy.registry_entry
            key = row.id if row else proxy.entity_id
            self._newest[key] = acceptable(message.stored_state)

    def on_saved(self, key: str) -> None:
        """Forget old checkpoints when the child has saved all of its restore state.

        Those since the save before are kept: some came while this one was on its way.
        """
        if key == STORAGE_KEY:
            self._older, self._newest = self._newest, {}

    async def async_close(self) -> None:
        """Save what the child did not get to."""
        if not (self._older or self._newest):
            return
        try:
            await self.hass.async_add_executor_job(self._merge)
        except (HomeAssistantError, LookupError, OSError, TypeError, ValueError) as err:
            group = self.group.name
            _LOGGER.error("Cannot save the restore state of sandbox %s: %r", group, err)

    def _merge(self) -> None:
        stores = self.group.folders.stores
        stored: Any = {"version": STORAGE_VERSION, "key": STORAGE_KEY, "data": []}
        if content := stores.read(STORAGE_KEY):
            stored = json_loads(content)
        checkpoints = (self._older | self._newest).values()
        items: list[Any] = [*stored["data"], *map(json_loads, checkpoints)]
        items.sort(key=itemgetter("last_seen"))
        by_entity = {
            dict(each).get("entity_registry_id") or each["state"]["entity_id"]: each
            for each in items
        }
        stores.write(
            STORAGE_KEY, json_bytes(stored | {"data": list(by_entity.values())})
        )
