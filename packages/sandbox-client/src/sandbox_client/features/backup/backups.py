"""Runs the integrations' `backup` platforms for main's manager."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path
import sys
from typing import TYPE_CHECKING, Any

from homeassistant.core import callback

from sandbox_protocol.limits import MIB
from sandbox_protocol.messages.backup import backups_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.values.backups import Content, as_fields, as_message

from ...ha.components.objects import open_backup
from ..base import Feature
from ..lifecycle.platform_files import on_platform_file
from ..reporting.gaps import GapReporter
from .manager import Manager

if TYPE_CHECKING:
    from homeassistant.components.backup import BackupAgent

# Only code that has imported the component has agents, and no other child pays for it.
_COMPONENT = "homeassistant.components.backup"
# As Home Assistant reads a backup. Some agents make a request of each piece.
_PIECE_BYTES = MIB


class BackupRunner(Feature):
    """Keeps the agents, and passes main's calls to them."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Wait for a platform."""
        self._manager = Manager(self.channel, self.gaps)
        self._platforms: dict[str, Any] = {}
        self._prepared: set[str] = set()
        self._downloads: dict[int, AsyncExitStack] = {}
        open_backup(self.hass, self._manager)
        on_platform_file(self.context, "backup", self._async_add_platform)
        self.channel.on_call(pb.ListBackups, self._async_list)
        self.channel.on_call(pb.GetBackup, self._async_get)
        self.channel.on_call(pb.DeleteBackup, self._async_delete)
        self.channel.on_call(pb.UploadBackup, self._async_upload)
        self.channel.on_call(pb.OpenDownload, self._async_open_download)
        self.channel.on_push(pb.CloseDownload, self._on_close_download)
        self.channel.on_call(pb.RunHook, self._async_run_hook)

    async def _async_add_platform(self, domain: str, platform: Any) -> None:
        self._platforms[domain] = platform
        if not hasattr(platform, "async_get_backup_agents"):
            return
        in_turn = asyncio.Lock()

        async def async_reload() -> None:
            async with in_turn:
                agents = await platform.async_get_backup_agents(self.hass)
                self._manager.replace_agents(domain, agents)

        @callback
        def listener() -> None:
            self.hass.async_create_task(async_reload())

        if hasattr(platform, "async_register_backup_agents_listener"):
            platform.async_register_backup_agents_listener(self.hass, listener=listener)
        await async_reload()

    async def _async_run_hook(self, request: pb.RunHook) -> None:
        domain = request.integration
        platform: Any = self._platforms.get(domain)
        if request.is_before:
            if all(hasattr(platform, f"async_{e}_backup") for e in ("pre", "post")):
                self._prepared.add(domain)
                await platform.async_pre_backup(self.hass)
        # A process that has started in between has nothing to undo.
        elif domain in self._prepared:
            self._prepared.remove(domain)
            await platform.async_post_backup(self.hass)

    def _agent(self, agent_id: str) -> BackupAgent:
        if (agent := self._manager.backup_agents.get(agent_id)) is None:
            raise sys.modules[_COMPONENT].BackupAgentError(f"{agent_id} is not loaded")
        return agent

    async def _async_list(self, request: pb.ListBackups) -> pb.Backups:
        backups = await self._agent(request.agent_id).async_list_backups()
        return pb.Backups(backups=[as_message(each.as_dict()) for each in backups])

    async def _async_get(self, request: pb.GetBackup) -> pb.Backup:
        backup = await self._agent(request.agent_id).async_get_backup(request.backup_id)
        return as_message(backup.as_dict())

    async def _async_delete(self, request: pb.DeleteBackup) -> None:
        await self._agent(request.agent_id).async_delete_backup(request.backup_id)

    async def _async_upload(self, request: pb.UploadBackup) -> None:
        async def open_stream() -> AsyncIterator[bytes]:
            opening = pb.OpenUpload(upload=request.upload)
            return self._pieces((await self.channel.call(opening, pb.Opened)).source)

        def on_progress(*, bytes_uploaded: int, **kwargs: Any) -> None:
            sent = max(int(bytes_uploaded), 0)
            self.push_from_any_thread(
                pb.UploadProgress(upload=request.upload, bytes_uploaded=sent)
            )

        agent, fields = self._agent(request.agent_id), as_fields(request.backup)
        await agent.async_upload_backup(
            open_stream=open_stream,
            backup=sys.modules[_COMPONENT].AgentBackup.from_dict(fields),
            on_progress=on_progress,
        )

    async def _pieces(self, source: int) -> AsyncIterator[bytes]:
        piece = bytearray()
        async for chunk in self.streams.async_read(source):
            piece += chunk
            if len(piece) >= _PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        if piece:
            yield bytes(piece)

    async def _async_open_download(self, request: pb.OpenDownload) -> pb.Opened:
        agent = self._agent(request.agent_id)
        async with AsyncExitStack() as stack:
            if isinstance(agent, sys.modules[_COMPONENT].LocalBackupAgent):
                pieces = self._pieces_of_file(agent.get_backup_path(request.backup_id))
            else:
                pieces = await agent.async_download_backup(request.backup_id)
            if close := getattr(pieces, "aclose", None):
                stack.push_async_callback(close)
            source = self.streams.source(Content(pieces).async_read)
            opened = pb.Opened(source=stack.enter_context(source))
            self._downloads[request.download] = stack.pop_all()
        return opened

    async def _pieces_of_file(self, path: Path) -> AsyncIterator[bytes]:
        run = self.hass.async_add_executor_job
        with await run(lambda: path.open("rb")) as file:
            while piece := await run(file.read, _PIECE_BYTES):
                yield piece

    def _on_close_download(self, message: pb.CloseDownload) -> None:
        if stack := self._downloads.pop(message.download, None):
            # After a read that main has just cancelled.
            self.hass.async_create_task(stack.aclose(), eager_start=False)
