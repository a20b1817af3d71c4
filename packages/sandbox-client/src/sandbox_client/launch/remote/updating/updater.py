"""Decides when to update, and remembers why that has failed."""

import asyncio
from contextlib import suppress
import logging
from pathlib import Path
import time

from google.protobuf.message import DecodeError

from sandbox_protocol import ChannelClosedError, limits
from sandbox_protocol.link.secure import Connection
from sandbox_protocol.messages.remote.releases_pb2 import Failure, Installation, Release

from .building import UpdateError, async_build
from .environments import Environments
from .installation import describe

_LOGGER = logging.getLogger(__name__)


class Updater:
    """Says what the client runs, and updates it when main asks."""

    def __init__(self, keep: Path) -> None:
        """Remove old environments, so call this with the folder locked. This blocks."""
        self._environments = Environments(keep)
        self._environments.tidy()
        self._installation = describe()
        self._installation.will_update = True
        # An update has already installed all that this machine can have.
        if self._environments.is_running_one:
            self._installation.is_bare = False
        self._wait: float = limits.UPDATE_RETRY_SECONDS
        self._not_before = time.monotonic()

    def installation(self) -> Installation:
        """Return what the next greeting says."""
        self._installation.will_update = time.monotonic() >= self._not_before
        return self._installation

    async def async_update(self, connection: Connection) -> bool:
        """Build what main sends. Return whether that is now the current environment."""
        if not self._installation.will_update:
            return False
        try:
            async with asyncio.timeout(limits.RELEASE_SECONDS):
                release = Release.FromString(await connection.async_receive())
        except (ChannelClosedError, DecodeError, TimeoutError) as err:
            detail = f"Home Assistant's release did not arrive: {err!r}"
            await self._async_fail(UpdateError(Failure.BROKEN, detail))
            return False
        _LOGGER.info("Updating to Home Assistant %s", release.home_assistant)
        beating = asyncio.create_task(_async_beat(connection))
        try:
            await async_build(self._environments, release)
        except UpdateError as err:
            await self._async_fail(err)
            return False
        finally:
            beating.cancel()
        return True

    async def _async_fail(self, err: UpdateError) -> None:
        _LOGGER.error("Cannot update, and will try again in %d s: %s", self._wait, err)
        # On a bad line, each attempt then gets further than the last.
        resumes = err.failure.cause != Failure.NO_ROOM
        await asyncio.to_thread(self._environments.tidy, keep_downloads=resumes)
        self._installation.failure.CopyFrom(err.failure)
        # A client that can run is not stopped again only for those libraries.
        self._installation.is_bare = False
        self._not_before = time.monotonic() + self._wait
        self._wait = min(2 * self._wait, limits.MAX_UPDATE_RETRY_SECONDS)


async def _async_beat(connection: Connection) -> None:
    """Show main that the update goes on. It does so without main too."""
    with suppress(ChannelClosedError):
        while True:
            await connection.async_send(b"")
            await asyncio.sleep(limits.BEAT_SECONDS)
