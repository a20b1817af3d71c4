"""Gives the child copies of single files of main's. It cannot ask for one."""

from pathlib import Path
from typing import BinaryIO

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.limits import CHUNK_BYTES
from sandbox_protocol.messages.lifecycle.external_pb2 import WriteCode
from sandbox_protocol.messages.storage import files_pb2 as pb
from sandbox_protocol.ordering import needs

from ...model.limits import MAX_COPY_BYTES
from ..base import Feature
from ..lifecycle.payloads import PayloadReceiver


class FileSender(Feature):
    """Sends a file in chunks, so that other messages travel in between."""

    _payloads = needs(PayloadReceiver)

    def register(self) -> None:
        """Handle nothing: the child only answers."""

    async def async_copy(self, copy_id: str, path: Path) -> None:
        """Return once the child has a whole copy, which it keeps until `drop`."""
        file = await self.hass.async_add_executor_job(path.open, "rb")
        request = pb.WriteFile(id=copy_id, name=path.name)
        try:
            if await self.async_send(request, file, MAX_COPY_BYTES) > MAX_COPY_BYTES:
                raise HomeAssistantError(f"{path.name} is too large for a sandbox")
        except BaseException:
            self.drop(copy_id)
            raise
        finally:
            file.close()

    async def async_send(
        self, request: pb.WriteFile | WriteCode, file: BinaryIO, limit: int
    ) -> int:
        """Send a file, and return its size. It is cut off once that passes `limit`."""
        size = 0

        async def read() -> bytes:
            nonlocal size
            if size > limit:
                return b""
            data = await self.hass.async_add_executor_job(file.read, CHUNK_BYTES)
            size += len(data)
            return data

        request.data = await read()
        with self._payloads.streams.source(read) as source:
            request.source = source if size == CHUNK_BYTES else 0
            await self.peer.call(request)
        return size

    def drop(self, copy_id: str) -> None:
        """Have the child delete a copy."""
        self.peer.push(pb.DropFile(id=copy_id))
