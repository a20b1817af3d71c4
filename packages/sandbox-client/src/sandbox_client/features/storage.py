"""Keeps each `Store` on main."""

from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.file import WriteError
from homeassistant.util.json import JSON_DECODE_EXCEPTIONS, json_loads

from sandbox_protocol import EncodeError
from sandbox_protocol.messages import storage_pb2 as pb

from .._seams.storage import open_stores
from .base import Feature

# The stores of the child's own core. They hold replicas or nothing of use.
NEVER_SAVED = frozenset(
    {
        "almond",
        "auth",
        "core.area_registry",
        "core.category_registry",
        "core.config_entries",
        "core.device_registry",
        "core.entity_registry",
        "core.floor_registry",
        "core.label_registry",
        "core.labs",
        "core.network",
        "core.uuid",
        "homeassistant.exposed_entities",
        "repairs.issue_registry",
        "zone",
    }
)


class RemoteStorage(Feature):
    """Sends the reads and writes of stores over the channel."""

    def register(self) -> None:
        """Take over the files of all stores."""
        given = self.values.decode_dict(self.features.start.core_stores)
        open_stores(
            self.hass,
            lambda key: (
                _MemoryFile(given.get(key))
                if key in NEVER_SAVED
                else _RemoteFile(self, key)
            ),
        )


class _MemoryFile:
    """A store's file that is never written."""

    def __init__(self, data: Any) -> None:
        self._data = data

    async def async_load(self) -> Any:
        return {} if self._data is None else {"version": 1, "data": self._data}

    async def async_write(self, mode: str, content: str | bytes) -> None:
        pass

    async def async_remove(self) -> None:
        pass

    def async_invalidate_cache(self) -> None:
        pass


class _RemoteFile:
    """A store's file on main."""

    def __init__(self, storage: RemoteStorage, key: str) -> None:
        self._storage = storage
        self._channel = storage.channel
        self._key = key

    async def async_load(self) -> Any:
        reply = await self._channel.call(pb.LoadStore(key=self._key), pb.StoreContent)
        if not reply.HasField("content"):
            return {}
        try:
            return json_loads(reply.content)
        except JSON_DECODE_EXCEPTIONS as err:
            raise HomeAssistantError(f"Error while loading {self._key}: {err}") from err

    async def async_write(self, mode: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        try:
            await self._channel.call(pb.SaveStore(key=self._key, content=data))
        except EncodeError as err:
            raise WriteError(err) from err

    async def async_move_corrupt(self, postfix: str) -> Any:
        return await self._storage.async_ask(pb.SetStoreAside(key=self._key))

    async def async_remove(self) -> None:
        await self._channel.call(pb.RemoveStore(key=self._key))

    def async_invalidate_cache(self) -> None:
        pass
