"""Answers main's calls about code and about the private folder."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
import errno
from functools import partial
import logging
import os
from pathlib import Path
import socket
from time import monotonic

from sandbox_protocol import limits
from sandbox_protocol.folders.client_side import PrivateFolder
from sandbox_protocol.folders.code import receive_code
from sandbox_protocol.folders.talk import Talk, async_talk
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.remote import folders_pb2 as pb

_LOGGER = logging.getLogger(__name__)


class FileService:
    """The files of one group, in a folder that is laid out like a config folder."""

    def __init__(self, group: str, keep: Path) -> None:
        """Name the folders, without making them."""
        self._keep = keep
        self._staging = keep / ".cache/sandbox.incoming"
        self._code_record = keep / ".storage/sandbox.code"
        self._folder = PrivateFolder(
            keep / "sandbox" / group,
            keep / ".storage/sandbox.agreed" / group,
            self._staging,
        )
        self._lock = asyncio.Lock()
        self._is_fetched = asyncio.Event()
        self._is_fetched.set()
        self._next_look = 0.0

    async def async_serve(self, link: Link) -> None:
        """Answer until the link has ended, and nothing more is being written."""
        link.channel.on_call(pb.SendCode, partial(self._async_take_code, link))
        link.channel.on_call(pb.SyncFolder, partial(self._async_sync, link))
        link.channel.on_call(pb.AwaitChange, self._async_await_change)
        await link.async_wait_ended()
        async with self._lock:
            self._is_fetched.set()

    async def async_stop(self) -> None:
        """Give main a moment to fetch what the last process has written."""
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.LAST_FETCH_SECONDS):
                await self._is_fetched.wait()

    async def _async_take_code(self, link: Link, request: pb.SendCode) -> None:
        def work(talk: Talk) -> None:
            receive_code(talk, self._keep, self._code_record, self._staging)

        await self._async_talk(link, request.pipe, work)

    async def _async_sync(self, link: Link, request: pb.SyncFolder) -> None:
        is_first = request.moment == request.MOMENT_BEFORE_PROCESS
        work = partial(
            self._folder.hold_round, urgent=_urgent(request), is_first=is_first
        )
        await self._async_talk(link, request.pipe, work)
        if is_first:
            self._is_fetched.clear()
        elif request.moment == request.MOMENT_AFTER_PROCESS:
            self._is_fetched.set()

    async def _async_talk(
        self, link: Link, number: int, work: Callable[[Talk], None]
    ) -> None:
        def checked(talk: Talk) -> None:
            # Code that is out of date is removed, and there it would be the user's own.
            if (self._keep / ".HA_VERSION").exists():
                why = "A client needs a folder of its own, and not Home Assistant's"
                raise OSError(errno.EEXIST, why, str(self._keep))
            work(talk)

        near, far = socket.socketpair()
        link.accept(number, far)
        with near:
            async with self._lock:
                try:
                    await async_talk(near, checked)
                except OSError as err:
                    _LOGGER.error("Cannot keep the sandbox's files: %s", err)
                    raise

    async def _async_await_change(self, request: pb.AwaitChange) -> pb.Change:
        end = monotonic() + request.seconds
        while True:
            # A wait of no time is a question, and that is answered at once.
            if request.seconds:
                await asyncio.sleep(min(self._next_look, end) - monotonic())
                if monotonic() < self._next_look:
                    return pb.Change(is_due=False)
            is_due = await asyncio.shield(self._async_look(_urgent(request)))
            if is_due or monotonic() >= end:
                return pb.Change(is_due=is_due)

    async def _async_look(self, urgent: set[str]) -> bool:
        async with self._lock:
            began = monotonic()
            try:
                return await asyncio.to_thread(self._folder.is_round_due, urgent)
            except OSError:
                # The round names the cause.
                return True
            finally:
                share = (monotonic() - began) / limits.FOLDER_CHECK_SHARE
                self._next_look = monotonic() + max(limits.FOLDER_CHECK_SECONDS, share)


def _urgent(request: pb.SyncFolder | pb.AwaitChange) -> set[str]:
    return {os.fsdecode(request.urgent)} if request.HasField("urgent") else set()
