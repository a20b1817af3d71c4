"""Keeps a child's stores."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
import os
from pathlib import PurePath
from typing import Any
from zlib import crc32

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.storage import STORAGE_DIR

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_STORE_BYTES, STORE_PIECE_BYTES
from sandbox_protocol.messages import storage_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value

from ..backup import DATA_PARKED
from ..fallback.disk import locked
from ..fallback.handover import Handover, logging_failure
from ..fallback.names import is_named_after
from ..folders import StoreRefusedError
from ..limits import MAX_STORE_BYTES_PER_GROUP, MAX_STORES_PER_GROUP
from .base import Feature


class StorageKeeper(Feature):
    """Reads and writes the group's stores. `StoreFolder` checks keys and quotas."""

    def register(self) -> None:
        """Answer the child's stores."""
        self._stores = self.bridge.supervisor.folders.stores
        # In main's own threads, a flood would hold up every other integration.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="SandboxStores")
        self._run: Callable[..., asyncio.Future[Any]] = partial(
            self.hass.loop.run_in_executor, self._thread
        )
        self._unwritten = 0
        self._linked: set[PurePath] = set()
        self._pieces = bytearray()
        self.channel.on_push(pb.StorePiece, self._on_piece)
        self.channel.on_call(pb.LoadStore, self._async_load)
        self.channel.on_call(pb.SaveStore, self._async_save)
        self.channel.on_call(pb.RemoveStore, self._async_remove)
        self.channel.on_call(pb.SetStoreAside, self._async_set_aside)

    async def async_close(self) -> None:
        """Finish the writes that have arrived."""
        await self.hass.async_add_executor_job(self._thread.shutdown)

    async def _async_load(self, request: pb.LoadStore) -> pb.StoreContent:
        piece: pb.StoreContent = await self._run(
            self._piece, request.key, request.offset
        )
        return piece

    def _piece(self, key: str, offset: int) -> pb.StoreContent:
        content, end = self._read(key), offset + STORE_PIECE_BYTES
        if content is None or (not offset and len(content) <= end):
            return pb.StoreContent(content=content)
        return pb.StoreContent(
            content=content[offset:end],
            has_more=len(content) > end,
            checksum=crc32(content),
        )

    def _read(self, key: str) -> bytes | None:
        """Return the group's own store, or else a copy that it has been granted."""
        if (content := self._stores.read(key)) is not None:
            return content
        return self.bridge.supervisor.copies.folder.read(PurePath(STORAGE_DIR, key))

    async def _async_save(self, request: pb.SaveStore) -> None:
        self._outdate(request.key)
        key, content = request.key, self.whole(request.offset, request.content)
        try:
            # A write that has arrived is finished, even if the child crashes now.
            await asyncio.shield(self.write(key, content))
        except StoreRefusedError as err:
            name = PurePath(STORAGE_DIR, key.partition("/")[0])
            owner = next(
                (d for d in self.bridge.hosted if is_named_after(name, d)), None
            )
            self.bridge.refusals.report_own(f"Saving the store {key}", err, owner)
            # A store would only log a `WriteError`, and its caller take it for saved.
            raise HomeAssistantError(str(err)) from err
        self.bridge.checkpoints.on_saved(key)

    def _on_piece(self, piece: pb.StorePiece) -> None:
        self._pieces = self._extended(piece.offset, piece.content)

    def whole(self, offset: int, end: bytes) -> bytes:
        """Return a store's content, of which pieces have brought all but the end."""
        return bytes(self._extended(offset, end)) if offset else end

    def _extended(self, offset: int, more: bytes) -> bytearray:
        content, self._pieces = self._pieces if offset else bytearray(), bytearray()
        if offset != len(content) or offset + len(more) > MAX_STORE_BYTES:
            raise ProtocolError(
                f"A store comes in order, and may have {MAX_STORE_BYTES} bytes"
            )
        content += more
        return content

    def _outdate(self, key: str) -> None:
        if self.bridge.delayed_saves:
            self.bridge.delayed_saves.drop(key)

    def write(self, key: str, content: bytes) -> asyncio.Future[None]:
        """Write a store, after those that are waiting."""
        # A page at least, so that empty writes cannot pile up either.
        size = max(len(key) + len(content), 4096)
        if self._unwritten + size > MAX_STORE_BYTES_PER_GROUP:
            raise StoreRefusedError(
                f"Over {MAX_STORE_BYTES_PER_GROUP} bytes wait to be stored"
            )

        def release(_: object) -> None:
            self._unwritten -= size

        self._unwritten += size
        job = self._run(self._store, key, content)
        job.add_done_callback(release)
        return job

    def _store(self, key: str, content: bytes) -> None:
        """Write a store. A new one gets its link, for a start without Sandbox."""
        self._stores.write(key, content)
        name = PurePath(STORAGE_DIR, key.partition("/")[0])
        if name in self._linked or DATA_PARKED in self.hass.data:
            return
        config_dir = self.bridge.supervisor.folders.config
        if any(is_named_after(name, each) for each in list(self.bridge.hosted)):
            if len(self._linked) < MAX_STORES_PER_GROUP:
                self._linked.add(name)
            if not os.path.lexists(config_dir / name):
                with locked(config_dir), logging_failure("link stores"):
                    Handover(config_dir).link_stores()

    async def _async_remove(self, request: pb.RemoveStore) -> None:
        self._outdate(request.key)
        await self._run(self._stores.remove, request.key)

    async def _async_set_aside(self, request: pb.SetStoreAside) -> Value:
        return self.answer(await self._run(self._stores.set_aside, request.key))
