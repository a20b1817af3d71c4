"""Holds a child's delayed saves in memory, and makes them if the child cannot."""

import logging

from homeassistant.util.file import WriteError

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.storage.delayed_saves_pb2 import HoldStore
from sandbox_protocol.ordering import needs

from ...model.limits import MAX_STORE_BYTES_PER_GROUP, MAX_STORES_PER_GROUP
from ..base import Feature
from .storage import StorageKeeper

_LOGGER = logging.getLogger(__name__)


class DelayedSaves(Feature):
    """What the child's stores have yet to write."""

    _storage = needs(StorageKeeper)

    def register(self) -> None:
        """Take the child's copies."""
        self._held: dict[str, bytes] = {}
        self._bytes = 0
        self._storage.on_outdated = self._drop
        self.peer.on_call(HoldStore, self._async_hold)

    async def async_close(self) -> None:
        """Save what the child did not get to."""
        for key, content in self._held.items():
            try:
                await self._storage.write(key, content)
            except WriteError as err:
                group = self.group.name
                _LOGGER.error("Cannot save a store of sandbox %s: %s", group, err)

    def _drop(self, key: str) -> None:
        """Forget a copy, since the store has been saved or removed."""
        if key in self._held:
            self._bytes -= len(key) + len(self._held.pop(key))

    async def _async_hold(self, message: HoldStore) -> None:
        content = await self._storage.async_content(message)
        self._drop(message.key)
        size = self._bytes + len(message.key) + len(content)
        if size > MAX_STORE_BYTES_PER_GROUP or len(self._held) >= MAX_STORES_PER_GROUP:
            raise ProtocolError("A sandbox's delayed saves are over its quota")
        self._held[message.key], self._bytes = content, size
        self._storage.announce(message.key, content)
