"""Keeps the copies of files that main sends."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
import shutil

from homeassistant.const import EVENT_HOMEASSISTANT_STOP
from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.storage import files_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.core import CoreFollower


class FileReceiver(Feature):
    """Puts each copy, under the file's own name, in a folder named by its id."""

    # This one decides where `hass.config` puts a path.
    core = needs(CoreFollower)

    def register(self) -> None:
        """Take main's messages."""
        self.folder = Path(self.hass.config.cache_path("files_from_main"))
        self.on_drop: Callable[[str], None] = lambda _: None
        self.channel.on_call(pb.WriteFile, self._async_write)
        self.channel.on_push(pb.DropFile, self._on_drop)
        self.hass.bus.async_listen(EVENT_HOMEASSISTANT_STOP, self._delete_all)

    async def async_start(self) -> None:
        """Delete what a process that crashed has left."""
        await self.hass.async_add_executor_job(self._delete_all)

    def _delete_all(self, *_: object) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    async def _async_write(self, message: pb.WriteFile) -> None:
        path = self.folder / message.id / message.name
        rest = self.streams.async_read(message.source)
        await async_receive(self.hass, path, message.data, rest)

    def _on_drop(self, message: pb.DropFile) -> None:
        self.on_drop(message.id)
        self.hass.async_add_executor_job(shutil.rmtree, self.folder / message.id, True)


async def async_receive(
    hass: HomeAssistant, path: Path, first: bytes, rest: AsyncIterator[bytes]
) -> None:
    """Write a file that main sends."""
    await hass.async_add_executor_job(_append, path, first)
    async for data in rest:
        await hass.async_add_executor_job(_append, path, data)


def _append(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)
