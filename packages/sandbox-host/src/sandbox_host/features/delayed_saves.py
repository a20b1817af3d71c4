"""Holds a child's delayed saves in memory, and makes them if the child cannot."""

import logging

from homeassistant.util.file import WriteError

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.delayed_saves_pb2 import HoldStore

from ..limits import MAX_STORE_BYTES_PER_GROUP, MAX_STORES_PER_GROUP
from .base import Feature

_LOGGER = logging.getLogger(__name__)


class DelayedSaves(Feature):
    """What the child's stores have yet to write."""

    def register(self) -> None:
        """Take the child's copies."""
        self._held: dict[str, bytes] = {}
        self._bytes = 0
        self.channel.on_push(HoldStore, self._on_hold)

    async def async_close(self) -> None:
        """Save what the child did not get to."""
        for key, content in self._held.items():
            try:
                await self.bridge.storage.write(key, content)
            except WriteError as err:
                group = self.bridge.supervisor.group
                _LOGGER.error("Cannot save a store of sandbox %s: %s", group, err)

    def drop(self, key: str) -> None:
        """Forget a copy, since the store has been saved or removed."""
        if key in self._held:
            self._bytes -= len(key) + len(self._held.pop(key))

    def _on_hold(self, message: HoldStore) -> None:
        self.drop(message.key)
        content = self.bridge.storage.whole(message.offset, message.content)
        size = self._bytes + len(message.key) + len(content)
        if size > MAX_STORE_BYTES_PER_GROUP or len(self._held) >= MAX_STORES_PER_GROUP:
            raise ProtocolError("A sandbox's delayed saves are over its quota")
        self._held[message.key], self._bytes = content, size
