"""Keeps a child's stores."""

import asyncio

from sandbox_protocol.messages import storage_pb2 as pb
from sandbox_protocol.messages.channel_pb2 import Value

from .base import Feature


class StorageKeeper(Feature):
    """Reads and writes the group's stores. `StoreFolder` checks keys and quotas."""

    def register(self) -> None:
        """Answer the child's stores."""
        self._stores = self.bridge.supervisor.folders.stores
        self._run = self.hass.async_add_executor_job
        self.channel.on_call(pb.LoadStore, self._async_load)
        self.channel.on_call(pb.SaveStore, self._async_save)
        self.channel.on_call(pb.RemoveStore, self._async_remove)
        self.channel.on_call(pb.SetStoreAside, self._async_set_aside)

    async def _async_load(self, request: pb.LoadStore) -> pb.StoreContent:
        return pb.StoreContent(content=await self._run(self._stores.read, request.key))

    async def _async_save(self, request: pb.SaveStore) -> None:
        # A write that has arrived is finished, even if the child crashes now.
        await asyncio.shield(
            self._run(self._stores.write, request.key, request.content)
        )
        self.bridge.checkpoints.on_saved(request.key)

    async def _async_remove(self, request: pb.RemoveStore) -> None:
        await self._run(self._stores.remove, request.key)

    async def _async_set_aside(self, request: pb.SetStoreAside) -> Value:
        return self.answer(await self._run(self._stores.set_aside, request.key))
