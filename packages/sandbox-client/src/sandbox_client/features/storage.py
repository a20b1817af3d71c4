"""Keeps each `Store` on main."""

from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.util.json import JSON_DECODE_EXCEPTIONS, json_loads

from sandbox_protocol import Channel, EncodeError
from sandbox_protocol.limits import MAX_STORE_BYTES, STORE_PIECE_BYTES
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


def push_pieces(channel: Channel, content: bytes) -> tuple[int, bytes]:
    """Send all but the end of a store. Return its offset and the end, to send next."""
    if (size := len(content)) > MAX_STORE_BYTES:
        raise EncodeError(
            f"A store of {size} bytes is over the limit of {MAX_STORE_BYTES}"
        )
    offset = 0
    while (end := offset + STORE_PIECE_BYTES) < size:
        channel.push(pb.StorePiece(offset=offset, content=content[offset:end]))
        offset = end
    return offset, content[offset:]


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
        if (content := await self._async_read()) is None:
            return {}
        try:
            return json_loads(content)
        except JSON_DECODE_EXCEPTIONS as err:
            raise HomeAssistantError(f"Error while loading {self._key}: {err}") from err

    async def _async_read(self) -> bytearray | None:
        content, checksum = bytearray(), 0
        while True:
            request = pb.LoadStore(key=self._key, offset=len(content))
            piece = await self._channel.call(request, pb.StoreContent)
            if not piece.HasField("content"):
                return None
            if content and piece.checksum != checksum:
                content.clear()
                continue
            content += piece.content
            checksum = piece.checksum
            if not piece.has_more:
                return content

    async def async_write(self, mode: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        try:
            offset, end = push_pieces(self._channel, data)
        except EncodeError as err:
            # A store would only log a `WriteError`, and its caller take it for saved.
            refusals = self._storage.features.refusals
            raise refusals.report(None, f"The store {self._key}", err) from err
        await self._channel.call(
            pb.SaveStore(key=self._key, content=end, offset=offset)
        )

    async def async_move_corrupt(self, postfix: str) -> Any:
        return await self._storage.async_ask(pb.SetStoreAside(key=self._key))

    async def async_remove(self) -> None:
        await self._channel.call(pb.RemoveStore(key=self._key))

    def async_invalidate_cache(self) -> None:
        pass
