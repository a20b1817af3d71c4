"""Gives an external client what a child would take from main's disk."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sandbox_protocol.folders.nofollow import open_file
from sandbox_protocol.messages.lifecycle import external_pb2 as pb
from sandbox_protocol.ordering import needs

from ...model.errors import SandboxUnavailableError
from ...model.limits import MAX_CODE_BYTES
from ..base import Feature
from ..hosted import HostedIntegration
from ..storage.files import FileSender


class ExternalBridge(Feature):
    """Does nothing for a child that main has started."""

    _files = needs(FileSender)

    def register(self) -> None:
        """Take the client's goodbye."""
        self.has_left = False
        """Whether the client has said that it was told to end."""
        self._is_external = self.group.settings.external
        self._sending: dict[str, asyncio.Task[None]] = {}
        self.peer.on_push(pb.Leaving, self._on_leaving)

    def _on_leaving(self, message: pb.Leaving) -> None:
        self.has_left = self._is_external

    async def async_provide(self, hosted: HostedIntegration) -> None:
        """Return once the process can read an integration's code."""
        if not (self._is_external and (folder := hosted.custom_folder)):
            return
        if (domain := hosted.domain) not in self._sending:
            self._sending[domain] = self.hass.async_create_task(
                self._async_send(domain, folder)
            )
        # A caller who goes away must not leave half of the files to the next.
        await asyncio.shield(self._sending[domain])

    async def _async_send(self, domain: str, folder: Path) -> None:
        files, run = _files(folder), self.hass.async_add_executor_job
        room = MAX_CODE_BYTES
        try:
            while found := await run(next, files, None):
                request = pb.WriteCode(domain=domain, path=str(found[0]))
                room -= await self._files.async_send(request, found[1], room)
                if room < 0:
                    raise ValueError(f"it has over {MAX_CODE_BYTES} bytes")
        except (OSError, ValueError) as err:
            raise SandboxUnavailableError(
                self.group.name, f"it cannot be sent {domain} ({err})"
            ) from err


def _files(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Yield the regular files in a folder. A link could lead to main's secrets."""
    folder = folder.resolve()
    for parent, folders, names in folder.walk():
        folders[:] = [each for each in folders if each not in (".git", "__pycache__")]
        for path in (parent / name for name in names):
            if not path.is_file(follow_symlinks=False):
                continue
            with open_file(folder, name := path.relative_to(folder)) as file:
                yield name, file
