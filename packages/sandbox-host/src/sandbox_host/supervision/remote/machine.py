"""The other machine of one remote group, as main knows it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from enum import StrEnum
import logging
import secrets
from typing import Final

from google.protobuf.message import DecodeError
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util import dt as dt_util
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.allowance import Allowance
from sandbox_protocol.limits import BEAT_SECONDS
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.remote.greeting_pb2 import Greeting, Hello

from ...model.limits import GREETING_BURST, GREETINGS_PER_SECOND, RIVAL_SECONDS
from ...model.pairings import Pairing

_LOGGER = logging.getLogger(__name__)

SIGNAL_MACHINE: Final[SignalType[str]] = SignalType("sandbox.machine")
"""Names a group whose machine has changed, has come or has gone."""

STOPPING: Final = "Home Assistant is stopping"


class Status(StrEnum):
    """How main stands with a group's machine."""

    UNPAIRED = "unpaired"
    AWAY = "away"
    CONNECTED = "connected"
    CUT = "cut"
    """The link has no connection, and can still be resumed."""
    OUTDATED = "outdated"
    UPDATING = "updating"


class RemoteMachine:
    """Lasts for as long as its group is remote, whichever client is paired."""

    def __init__(self, hass: HomeAssistant, group: str) -> None:
        """Start unpaired."""
        self.group = group
        self.pairing: Pairing | None = None
        self.link: Link | None = None
        """While it is connected or cut. Its channel is started."""
        self.link_id = b""
        self.hello: Hello | None = None
        self.address = ""
        """The client's, as main sees it."""
        self.rival = ""
        """The name and address of a second client with the key, while that tries."""
        self.instance = b""
        self.attempt = 0
        """These two are those of the latest greeting that was taken."""
        self.greetings = Allowance(GREETINGS_PER_SECOND, GREETING_BURST)
        self._hass = hass
        self._last_seen: datetime | None = None
        self._is_outdated = False
        self._update: asyncio.Timeout | None = None
        self._rival_timer: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()

    @property
    def status(self) -> Status:
        """Return how main stands with it."""
        if self.link:
            return Status.CONNECTED if self.link.is_connected else Status.CUT
        if not self.pairing:
            return Status.UNPAIRED
        if self._update:
            return Status.UPDATING
        return Status.OUTDATED if self._is_outdated else Status.AWAY

    @property
    def paired_at(self) -> datetime | None:
        """Return when its client was paired."""
        return self.pairing.paired_at if self.pairing else None

    @property
    def last_seen(self) -> datetime | None:
        """Return when its client was last heard, if it was since main started."""
        return _last_heard(self.link) if self.link else self._last_seen

    async def async_link(self) -> Link:
        """Return the link, once it is connected."""
        while not (self.link and self.link.is_connected):
            await self._changed.wait()
        return self.link

    @callback
    def async_set_pairing(self, pairing: Pairing | None, why: str) -> None:
        """Forget all about the client so far, which is told why."""
        self.async_end_link(why)
        self.greetings = Allowance(GREETINGS_PER_SECOND, GREETING_BURST)
        self.pairing, self.hello, self._last_seen = pairing, None, None
        self.address, self.instance, self._is_outdated = "", b"", False
        if pairing:
            self.address = pairing.address
            with suppress(DecodeError):
                self.hello = Hello.FromString(pairing.hello)
        self.async_name_rival("")

    @callback
    def async_meet(
        self, greeting: Greeting, address: str, *, is_outdated: bool
    ) -> None:
        """Take the sender of a greeting as the group's client."""
        self.hello, self.address = greeting.hello, address
        self.instance, self.attempt = greeting.instance, greeting.attempt
        self._is_outdated, self._last_seen = is_outdated, dt_util.utcnow()

    @callback
    def async_new_link(self) -> Link:
        """Return a link that takes the place of any other."""
        self.async_end_link("The client has begun anew")
        self.link = link = Link(f"the client of {self.group}", self._on_link_changed)
        self.link_id = secrets.token_bytes(16)
        link.channel.take_turns()
        link.channel.start()
        return link

    @callback
    def async_end_link(self, why: str) -> None:
        """End the link or the update, if there is one."""
        update, self._update = self._update, None
        if update and not update.expired():
            update.reschedule(0)
        if self.link:
            self.link.end(why)

    @asynccontextmanager
    async def async_updating(self) -> AsyncIterator[None]:
        """Show that the client updates itself. `TimeoutError` is main's end to that."""
        async with asyncio.timeout(None) as update:
            self._update = update
            self.async_announce()
            try:
                yield
            finally:
                if self._update is update:
                    self._update = None
                    self.async_announce()

    @callback
    def async_name_rival(self, rival: str) -> None:
        """Name a second client for a while, or with an empty name none."""
        if self._rival_timer:
            self._rival_timer.cancel()
        if rival:
            self._rival_timer = self._hass.loop.call_later(
                RIVAL_SECONDS, self.async_name_rival, ""
            )
        self.rival = rival
        self.async_announce()

    @callback
    def async_announce(self) -> None:
        """Tell all who follow it that something has changed."""
        self._changed.set()
        self._changed.clear()
        async_dispatcher_send(self._hass, SIGNAL_MACHINE, self.group)

    def _on_link_changed(self) -> None:
        if (link := self.link) and link.reason:
            _LOGGER.info("The link of sandbox %s ended: %s", self.group, link.reason)
            self.link, self.link_id, self._last_seen = None, b"", _last_heard(link)
        elif link and self._hass.is_stopping and not link.is_connected:
            # The server takes no more connections, so this one cannot be resumed.
            link.end(STOPPING)
        self.async_announce()


def _last_heard(link: Link) -> datetime:
    return dt_util.utcnow() - timedelta(seconds=link.silent_beats * BEAT_SECONDS)
