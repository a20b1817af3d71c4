"""Gives a client its code, and keeps its private folder and main's copy in step."""

import asyncio
from collections.abc import Callable, Collection
from datetime import datetime
import errno
from functools import partial
import logging
from pathlib import Path
import socket
from time import thread_time

from homeassistant.core import HomeAssistant
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS
from homeassistant.util import dt as dt_util

from sandbox_protocol import ChannelClosedError, SandboxError
from sandbox_protocol.folders.code import send_code
from sandbox_protocol.folders.talk import Talk, async_talk
from sandbox_protocol.limits import FOLDER_CHECK_SHARE, MIB
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.remote import folders_pb2 as pb
from sandbox_protocol.text import one_line

from ...features.storage.mirrors import DATA_MIRRORS
from ...model import limits
from ...model.settings import Settings
from . import file_notices
from .follower import Follower
from .mirror import MirrorFolder

_LOGGER = logging.getLogger(__name__)

_ALL = b""


class RemoteFiles:
    """The files of one remote group, before, during and after each process."""

    def __init__(
        self, hass: HomeAssistant, group: str, config_dir: Path, settings: Settings
    ) -> None:
        """Start without having looked."""
        self._hass = hass
        self._group = group
        self._config_dir = config_dir.absolute()
        self._settings = settings
        self._folder = MirrorFolder(self._config_dir, group)
        self._lock = asyncio.Lock()
        self._as_of: datetime | None = None

    async def async_prepare(self, link: Link, code: Collection[Path]) -> None:
        """Return once the client has these folders of code, and all of main's copy.

        Raise ChannelClosedError if the link ends, and OSError for any other cause.
        """
        folders = self._needed(code)
        work = partial(send_code, config_dir=self._config_dir, folders=folders)
        await _async_talk(link, pb.SendCode(), work)
        request = pb.SyncFolder(moment=pb.SyncFolder.MOMENT_BEFORE_PROCESS)
        # Main may have changed a file again in the middle of the first.
        for _ in range(2):
            if (outcome := (await self._async_round(link, request))[0]).is_filled:
                break
        else:
            raise OSError(errno.EIO, "The other machine cannot take all of its files")
        self._as_of = None if outcome.is_behind else dt_util.utcnow()
        await self._async_note(self._as_of, is_complete=False)

    def _needed(self, code: Collection[Path]) -> list[Path]:
        """Leave out an installed folder that has a copy. Updates write to it."""
        installed = self._config_dir / PACKAGE_CUSTOM_COMPONENTS
        inside = [each for each in code if each.is_relative_to(self._config_dir)]
        copied = {installed / each.name for each in inside if each.parent != installed}
        return [each for each in inside if each not in copied]

    async def async_follow(self, link: Link) -> None:
        """Keep both sides in step, until this is cancelled or the link ends."""
        hass, mirrors = self._hass, self._hass.data.setdefault(DATA_MIRRORS, {})
        follower = mirrors[self._group] = Follower(
            hass, self._group, link, self._folder, partial(self._async_round, link)
        )
        try:
            await follower.async_run()
        finally:
            if mirrors.get(self._group) is follower:
                del mirrors[self._group]
            self._as_of = follower.as_of
            # No round follows that could record it.
            if link.reason:
                await self._async_note(self._as_of, is_complete=False)

    async def async_collect(self, link: Link) -> None:
        """Fetch what a process has left. If that fails, it stays for the next round."""
        request = pb.SyncFolder(moment=pb.SyncFolder.MOMENT_AFTER_PROCESS, urgent=_ALL)
        try:
            async with asyncio.timeout(
                limits.MIRROR_STOP_SECONDS
                if self._hass.is_stopping
                else limits.MIRROR_COLLECT_SECONDS
            ):
                outcome, _ = await self._async_round(link, request)
        except (ChannelClosedError, OSError) as err:
            cause = str(err) or "That took too long"
            _LOGGER.warning("Cannot fetch the files of %s: %s", self._group, cause)
            outcome = pb.Outcome(is_behind=True)
        as_of = self._as_of if outcome.is_behind else dt_util.utcnow()
        await self._async_note(as_of, is_complete=not outcome.is_behind)

    async def _async_note(self, as_of: datetime | None, *, is_complete: bool) -> None:
        note = partial(self._folder.note, as_of, is_complete=is_complete)
        async with self._lock:
            await self._hass.async_add_executor_job(note)

    async def _async_round(
        self,
        link: Link,
        request: pb.SyncFolder,
        is_being_read: Callable[[], bool] = lambda: False,
    ) -> tuple[pb.Outcome, float]:
        """Hold a round. Return what it has come to, and how long a rest it is worth."""
        quota = self._settings.of(self._group).disk * MIB

        def work(talk: Talk) -> tuple[pb.Outcome, float]:
            began = thread_time()
            outcome = self._folder.hold_round(talk, quota, is_being_read)
            return outcome, max(
                talk.received_bytes / limits.MIRROR_BYTES_PER_SECOND,
                (thread_time() - began) / FOLDER_CHECK_SHARE,
            )

        async with self._lock:
            outcome, rest = await _async_talk(link, request, work)
        file_notices.async_show(self._hass, self._group, outcome)
        return outcome, rest


async def _async_talk[T](
    link: Link, request: pb.SendCode | pb.SyncFolder, work: Callable[[Talk], T]
) -> T:
    """Do main's part of what a call starts. Raise as `async_prepare` does."""
    near, far = socket.socketpair()
    pipe = link.open(far)
    request.pipe = pipe.number

    async def async_call() -> Exception | None:
        try:
            await link.channel.call(request)
        except Exception as err:  # noqa: BLE001
            pipe.close()
            return err
        return None

    call = asyncio.create_task(async_call())
    try:
        result = await async_talk(near, work)
        # Until then the client may not have read the last of it.
        await asyncio.wait((call,), timeout=limits.MIRROR_WAIT_SECONDS)
    except ChannelClosedError as err:
        await asyncio.wait((call,), timeout=limits.MIRROR_WAIT_SECONDS)
        if link.reason:
            raise ChannelClosedError(str(link.reason)) from None
        cause = one_line(str((call.done() and call.result()) or err))
        raise OSError(errno.EIO, f"On the other machine: {cause}") from None
    except SandboxError as err:
        raise OSError(errno.EPROTO, str(err)) from None
    finally:
        call.cancel()
        pipe.close()
    return result
