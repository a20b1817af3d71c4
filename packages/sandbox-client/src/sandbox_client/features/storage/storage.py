"""Keeps each `Store` on main."""

import asyncio
from typing import Any

from google.protobuf.message import Message
from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.json import JSON_DECODE_EXCEPTIONS, json_loads

from sandbox_protocol import EncodeError
from sandbox_protocol.limits import INLINE_STORE_BYTES, MAX_STORE_BYTES
from sandbox_protocol.messages.storage import storage_pb2 as pb
from sandbox_protocol.messages.storage.delayed_saves_pb2 import HoldStore
from sandbox_protocol.ordering import needs

from ...ha.storage.store_io import open_stores
from ..base import Feature
from ..reporting.refusals import RefusalReporter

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

    refusals = needs(RefusalReporter)

    def register(self) -> None:
        """Take over the files of all stores."""
        self._in_order = asyncio.Lock()
        given = self.values.decode_dict(self.context.start.core_stores)
        open_stores(
            self.hass,
            lambda key: (
                _MemoryFile(given.get(key))
                if key in NEVER_SAVED
                else _RemoteFile(self, key)
            ),
        )

    async def async_call(self, request: Message, *result: type[Message]) -> Any:
        """Call main about a store, without overtaking a large one on its way."""
        async with self._in_order:
            pass
        return await self.channel.call(request, *result)

    def send(
        self, request: pb.SaveStore | HoldStore, content: bytes
    ) -> asyncio.Future[None]:
        """Send a store's content. That goes on if the caller is cancelled."""
        if (size := len(content)) > MAX_STORE_BYTES:
            raise EncodeError(
                f"A store of {size} bytes is over the limit of {MAX_STORE_BYTES}"
            )
        return asyncio.shield(
            self.hass.async_create_task(self._async_send(request, content))
        )

    async def _async_send(
        self, request: pb.SaveStore | HoldStore, content: bytes
    ) -> None:
        if len(content) <= INLINE_STORE_BYTES:
            request.content = content
            await self.async_call(request)
            return
        async with self._in_order:
            with self.streams.source_of(content) as request.source:
                await self.channel.call(request)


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
        self._key = key

    async def async_load(self) -> Any:
        if (content := await self._async_read()) is None:
            return {}
        try:
            return json_loads(content)
        except JSON_DECODE_EXCEPTIONS as err:
            raise HomeAssistantError(f"Error while loading {self._key}: {err}") from err

    async def _async_read(self) -> bytearray | None:
        content = bytearray()

        async def add(data: bytes) -> None:
            content.extend(data)

        with self._storage.streams.sink(add) as sink:
            request = pb.LoadStore(key=self._key, sink=sink)
            end = await self._storage.async_call(request, pb.StoreContent)
        return content + end.content if end.HasField("content") else None

    async def async_write(self, mode: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        try:
            await self._storage.send(pb.SaveStore(key=self._key), data)
        except EncodeError as err:
            # A store would only log a `WriteError`, and its caller take it for saved.
            refusals = self._storage.refusals
            raise refusals.report(None, f"The store {self._key}", err) from err

    async def async_move_corrupt(self, postfix: str) -> Any:
        return await self._storage.async_ask(pb.SetStoreAside(key=self._key))

    async def async_remove(self) -> None:
        await self._storage.async_call(pb.RemoveStore(key=self._key))

    def async_invalidate_cache(self) -> None:
        pass
