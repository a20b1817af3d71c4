"""Gives an external client what a child would take from main's disk."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sandbox_protocol.limits import BATCH_BYTES
from sandbox_protocol.messages import external_pb2 as pb

from ..errors import SandboxUnavailableError
from ..limits import MAX_CODE_BYTES
from ..nofollow import open_file
from .base import Feature

if TYPE_CHECKING:
    from ..stand_in import StandIn


class ExternalBridge(Feature):
    """Does nothing for a child that main has started."""

    def register(self) -> None:
        """Take the client's goodbye."""
        self.has_left = False
        """Whether the client has said that it was told to end."""
        self._is_external = self.bridge.supervisor.own.external
        self._sending: dict[str, asyncio.Task[None]] = {}
        self.channel.on_push(pb.Leaving, self._on_leaving)

    def _on_leaving(self, message: pb.Leaving) -> None:
        self.has_left = self._is_external

    async def async_provide(self, stand_in: StandIn) -> None:
        """Return once the process can read an integration's code."""
        if not (self._is_external and (folder := stand_in.custom_folder)):
            return
        if (domain := stand_in.domain) not in self._sending:
            self._sending[domain] = self.hass.async_create_task(
                self._async_send(domain, folder)
            )
        # A caller who goes away must not leave half of the files to the next.
        await asyncio.shield(self._sending[domain])

    async def _async_send(self, domain: str, folder: Path) -> None:
        parts, run = _parts(domain, folder), self.hass.async_add_executor_job
        try:
            while part := await run(next, parts, None):
                await self.bridge.call(part)
        except (OSError, ValueError) as err:
            raise SandboxUnavailableError(
                self.bridge.supervisor.group, f"it cannot be sent {domain} ({err})"
            ) from err


def _parts(domain: str, folder: Path) -> Iterator[pb.WriteCode]:
    """Yield the regular files in a folder. A link could lead to main's secrets."""
    size, folder = 0, folder.resolve()
    for parent, folders, names in folder.walk():
        folders[:] = [each for each in folders if each not in (".git", "__pycache__")]
        for path in (parent / name for name in names):
            if not path.is_file(follow_symlinks=False):
                continue
            with open_file(folder, name := path.relative_to(folder)) as file:
                while True:
                    data = file.read(BATCH_BYTES)
                    if (size := size + len(data)) > MAX_CODE_BYTES:
                        raise ValueError(f"it has over {MAX_CODE_BYTES} bytes")
                    yield pb.WriteCode(domain=domain, path=str(name), data=data)
                    if len(data) < BATCH_BYTES:
                        break
