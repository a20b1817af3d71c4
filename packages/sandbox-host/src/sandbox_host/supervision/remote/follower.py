"""Decides when to hold a round while a remote process runs.

The client watches its folder and answers a waiting call, so an idle sandbox costs main
one call and one look at its copy for each `MIRROR_CHECK_SECONDS`, and no write.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
import logging
import os
from time import monotonic

from homeassistant.core import HomeAssistant
from homeassistant.util import dt as dt_util

from sandbox_protocol import SandboxError
from sandbox_protocol.limits import FOLDER_CHECK_SECONDS, FOLDER_CHECK_SHARE
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.remote import folders_pb2 as pb
from sandbox_protocol.text import one_line

from ...model import limits
from ...model.tidying import DATA_PARKED
from .mirror import MirrorFolder

_LOGGER = logging.getLogger(__name__)

type _Round = Callable[
    [pb.SyncFolder, Callable[[], bool]], Awaitable[tuple[pb.Outcome, float]]
]


class Follower:
    """Holds one round at a time. Those who wait for one share the next."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        link: Link,
        folder: MirrorFolder,
        async_round: _Round,
    ) -> None:
        """Take what holds a round."""
        self.as_of: datetime | None = None
        """When main's copy was last known to be current."""
        self._hass = hass
        self._group = group
        self._link = link
        self._folder = folder
        self._async_round = async_round
        self._is_wanted = asyncio.Event()
        self._next_is_over = asyncio.Event()
        self._urgent: set[str] = set()
        self._backups = 0
        self._next_look = self._not_before = 0.0
        self._has_failed = False

    @property
    def is_connected(self) -> bool:
        """Return whether the client can be reached."""
        return self._link.is_connected

    async def async_fetch(self, folder: str) -> None:
        """Bring a folder within the copy up to date, or give up soon."""
        self._urgent.add(folder)
        await self._async_want(limits.MIRROR_WAIT_SECONDS)

    async def async_deliver(self) -> None:
        """Give the client what main has just changed, or give up soon."""
        self._next_look = 0
        await self._async_want(limits.MIRROR_WAIT_SECONDS)

    async def async_fetch_for_backup(self) -> None:
        """Bring the whole copy up to date, or give up in time."""
        self._urgent.add("")
        self._next_look = 0
        self._backups += 1
        try:
            is_in_time = await self._async_want(limits.MIRROR_BACKUP_SECONDS)
        finally:
            self._backups -= 1
        if self._has_failed or not is_in_time:
            _LOGGER.warning(
                "The backup lacks the latest files of sandbox %s, as its machine has"
                " not sent them",
                self._group,
            )

    async def _async_want(self, seconds: float) -> bool:
        self._is_wanted.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if self.is_connected else 0):
                return await self._next_is_over.wait()
        return False

    def _is_being_read(self) -> bool:
        """Return whether a backup is past waiting for the copy."""
        return DATA_PARKED in self._hass.data and not self._backups

    async def async_run(self) -> None:
        """Follow until this is cancelled or the link ends."""
        try:
            while not self._link.reason:
                is_due = await self._async_idle()
                is_over, self._next_is_over = self._next_is_over, asyncio.Event()
                try:
                    await self._async_take_turn(is_due)
                finally:
                    is_over.set()
                await asyncio.sleep(limits.MIRROR_ASK_SECONDS)
        finally:
            self._next_is_over.set()

    async def _async_idle(self) -> bool:
        """Wait for a reason to look, and return whether the client has a change."""

        async def async_watch() -> bool:
            await asyncio.sleep(self._not_before - monotonic())
            return await self._async_ask(
                pb.AwaitChange(seconds=limits.MIRROR_CHECK_SECONDS)
            )

        if self._is_wanted.is_set():
            return False
        watch = asyncio.create_task(async_watch())
        wanted = asyncio.create_task(self._is_wanted.wait())
        try:
            await asyncio.wait((watch, wanted), return_when=asyncio.FIRST_COMPLETED)
            return watch.done() and watch.result()
        finally:
            watch.cancel()
            wanted.cancel()

    async def _async_ask(self, request: pb.AwaitChange) -> bool:
        try:
            is_due = (await self._link.channel.call(request, pb.Change)).is_due
        except OSError, RuntimeError, SandboxError:
            # The round names the cause.
            return True
        if not (is_due or request.urgent):
            self.as_of = dt_util.utcnow()
        return is_due

    async def _async_take_turn(self, is_due: bool) -> None:
        wanted, self._urgent = self._urgent, set()
        urgent = os.fsencode(os.path.commonpath(wanted)) if wanted else None
        is_wanted = self._is_wanted.is_set()
        self._is_wanted.clear()
        if self._is_being_read() and not is_wanted:
            self._not_before = monotonic() + FOLDER_CHECK_SECONDS
            return
        if not is_due and urgent is not None:
            is_due = await self._async_ask(pb.AwaitChange(urgent=urgent))
        if (is_due or await self._async_has_changed()) and not self._link.reason:
            await self._async_hold(pb.SyncFolder(urgent=urgent))

    async def _async_has_changed(self) -> bool:
        if (began := monotonic()) < self._next_look:
            return False
        # Before the look, during which another may be asked for.
        self._next_look = began + limits.MIRROR_CHECK_SECONDS / 2
        has_changed = await self._hass.async_add_executor_job(self._folder.has_changed)
        if self._next_look:
            share = (monotonic() - began) / FOLDER_CHECK_SHARE
            self._next_look = max(self._next_look, began + share)
        return has_changed

    async def _async_hold(self, request: pb.SyncFolder) -> None:
        began = dt_util.utcnow()
        try:
            outcome, rest = await self._async_round(request, self._is_being_read)
        except (OSError, SandboxError) as err:
            if not (self._has_failed or self._link.reason):
                cause = one_line(str(err))
                _LOGGER.warning("Cannot fetch the files of %s: %s", self._group, cause)
            self._has_failed = True
            self._not_before = monotonic() + limits.MIRROR_RETRY_SECONDS
            return
        self._has_failed = False
        self.as_of = self.as_of if outcome.is_behind else began
        self._not_before = monotonic() + max(rest, FOLDER_CHECK_SECONDS)
