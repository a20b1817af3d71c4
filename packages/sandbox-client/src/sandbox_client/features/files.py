"""Keeps the copies of files that main sends."""

from collections.abc import Callable
from pathlib import Path
import shutil

from homeassistant.const import EVENT_HOMEASSISTANT_STOP

from sandbox_protocol.messages import files_pb2 as pb

from .base import Feature


class FileReceiver(Feature):
    """Puts each copy, under the file's own name, in a folder named by its id."""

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
        await self.hass.async_add_executor_job(append, path, message.data)

    def _on_drop(self, message: pb.DropFile) -> None:
        self.on_drop(message.id)
        self.hass.async_add_executor_job(shutil.rmtree, self.folder / message.id, True)


def append(path: Path, data: bytes) -> None:
    """Add to a file, which is made if need be. This blocks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)
