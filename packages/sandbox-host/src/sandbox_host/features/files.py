"""Gives the child copies of single files of main's. It cannot ask for one."""

from pathlib import Path

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages import files_pb2 as pb

from ..limits import MAX_COPY_BYTES
from .base import Feature


class FileSender(Feature):
    """Sends a file in chunks, so that other messages travel in between."""

    def register(self) -> None:
        """Handle nothing: the child only answers."""

    async def async_copy(self, copy_id: str, path: Path) -> None:
        """Return once the child has a whole copy, which it keeps until `drop`."""
        run = self.hass.async_add_executor_job
        file = await run(path.open, "rb")
        try:
            for _ in range(MAX_COPY_BYTES // CHUNK_BYTES + 1):
                data = await run(file.read, CHUNK_BYTES)
                await self.bridge.call(
                    pb.WriteFile(id=copy_id, name=path.name, data=data)
                )
                if len(data) < CHUNK_BYTES:
                    return
            raise HomeAssistantError(f"{path.name} is too large for a sandbox")
        except BaseException:
            self.drop(copy_id)
            raise
        finally:
            file.close()

    def drop(self, copy_id: str) -> None:
        """Have the child delete a copy."""
        self.channel.push(pb.DropFile(id=copy_id))
