"""Keeps a child's stores."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
import os
from pathlib import PurePath
from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.storage import STORAGE_DIR

from sandbox_protocol.limits import INLINE_STORE_BYTES, MAX_STORE_BYTES
from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.storage import storage_pb2 as pb
from sandbox_protocol.messages.storage.delayed_saves_pb2 import HoldStore
from sandbox_protocol.ordering import needs
from sandbox_protocol.wire.streams import Gathered

from ...model.folders import StoreRefusedError
from ...model.limits import MAX_STORE_BYTES_PER_GROUP, MAX_STORES_PER_GROUP
from ...model.tidying import DATA_PARKED
from ...placement.fallback.handover import Handover, logging_failure
from ...util.disk import locked
from ..base import Feature
from ..hosted import SIGNAL_STORED
from ..lifecycle.payloads import PayloadReceiver
from ..reporting.refusals import RefusalCollector
from .restore import Checkpoints


class StorageKeeper(Feature):
    """Reads and writes the group's stores. `StoreFolder` checks keys and quotas."""

    _payloads = needs(PayloadReceiver)

    # This closes first, so that no late write replaces the checkpoints.
    _checkpoints = needs(Checkpoints)
    _refusals = needs(RefusalCollector)

    def register(self) -> None:
        """Answer the child's stores."""
        self._stores = self.group.folders.stores
        # In main's own threads, a flood would hold up every other integration.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="SandboxStores")
        self._run: Callable[..., asyncio.Future[Any]] = partial(
            self.hass.loop.run_in_executor, self._thread
        )
        self.on_outdated: Callable[[str], None] = lambda _: None
        """Is told of each store that the child saves or removes."""
        self._unwritten = 0
        self._linked: set[PurePath] = set()
        # A child that stalls its streams holds up one store each way in main's memory.
        self._loading, self._receiving = asyncio.Lock(), asyncio.Lock()
        self.peer.on_call(pb.LoadStore, self._async_load)
        self.peer.on_call(pb.SaveStore, self._async_save)
        self.peer.on_call(pb.RemoveStore, self._async_remove)
        self.peer.on_call(pb.SetStoreAside, self._async_set_aside)

    async def async_close(self) -> None:
        """Finish the writes that have arrived."""
        await self.hass.async_add_executor_job(self._thread.shutdown)

    async def _async_load(self, request: pb.LoadStore) -> pb.StoreContent:
        async with self._loading:
            content = await self._run(self._read, request.key)
            if content and len(content) > INLINE_STORE_BYTES:
                await self._payloads.streams.async_write(request.sink, content)
                content = b""
        return pb.StoreContent(content=content)

    def _read(self, key: str) -> bytes | None:
        """Return the group's own store, or else a copy that it has been granted."""
        if (content := self._stores.read(key)) is not None:
            return content
        return self.group.copies.folder.read(PurePath(STORAGE_DIR, key))

    async def _async_save(self, request: pb.SaveStore) -> None:
        key, content = request.key, await self.async_content(request)
        self.on_outdated(key)
        try:
            # A write that has arrived is finished, even if the child crashes now.
            await asyncio.shield(self.write(key, content))
        except StoreRefusedError as err:
            owner = self.authority.store_owner(key)
            self._refusals.report_own(f"Saving the store {key}", err, owner)
            # A store would only log a `WriteError`, and its caller take it for saved.
            raise HomeAssistantError(str(err)) from err
        self._checkpoints.on_saved(key)
        self.announce(key, content)

    def announce(self, key: str, content: bytes) -> None:
        """Tell of a store's new content, which may name more of the home."""
        async_dispatcher_send(self.hass, SIGNAL_STORED, self.group.name, key, content)

    async def async_content(self, request: pb.SaveStore | HoldStore) -> bytes:
        """Return the content of a store. Only for a large one does this wait."""
        if not request.source:
            return request.content
        content = Gathered("A store", MAX_STORE_BYTES)
        async with self._receiving:
            async for data in self._payloads.streams.async_read(request.source):
                await content.async_add(data)
        return bytes(content)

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
        config_dir = self.group.folders.config
        if self.authority.store_owner(key):
            if len(self._linked) < MAX_STORES_PER_GROUP:
                self._linked.add(name)
            if not os.path.lexists(config_dir / name):
                with locked(config_dir), logging_failure("link stores"):
                    Handover(config_dir).link_stores()

    async def _async_remove(self, request: pb.RemoveStore) -> None:
        self.on_outdated(request.key)
        await self._run(self._stores.remove, request.key)
        self.announce(request.key, b"")

    async def _async_set_aside(self, request: pb.SetStoreAside) -> Value:
        return self.answer(await self._run(self._stores.set_aside, request.key))
