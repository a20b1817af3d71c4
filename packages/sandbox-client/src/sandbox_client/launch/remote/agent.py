"""Dials main for good, and serves each link that comes of it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
import logging
from pathlib import Path
import random
import secrets
import socket

from yarl import URL

from sandbox_protocol import SandboxError
from sandbox_protocol.limits import (
    GREETING_SECONDS,
    HANG_UP_SECONDS,
    MAX_REDIAL_SECONDS,
    MIN_REDIAL_SECONDS,
    REDIAL_SHARE,
    REFUSED_REDIAL_SECONDS,
    RESUME_REDIAL_SECONDS,
)
from sandbox_protocol.link.greeting import async_read
from sandbox_protocol.link.secure import Connection
from sandbox_protocol.messages.remote.greeting_pb2 import Answer, Greeting, Hello
from sandbox_protocol.text import one_line, well_formed
from sandbox_protocol.wire.handshake import MAX_PROTOCOL

from .dialing import async_dialed
from .errors import CommandError, DialError, UnknownKeyError
from .folder import CONNECTED
from .keys import Keys, Try
from .services import Service, Serving
from .updating.updater import Updater

_LOGGER = logging.getLogger(__name__)

_MAX_REASON_CHARS = 500
_STOPPED = "The client was stopped"


class Agent:
    """The client of one group. It runs no integration's code."""

    def __init__(
        self,
        name: str,
        main: URL,
        keep: Path,
        keys: Keys,
        new_services: Callable[[str], Sequence[Service]],
    ) -> None:
        """Prepare to dial. `new_services` gets the group's name as main spells it."""
        self.has_updated = False
        """Whether it has stopped so that another release can take its place."""
        self._updater = Updater(keep)
        self._name = name
        self._main = main
        self._keys = keys
        self._new_services = new_services
        self._services: Sequence[Service] = ()
        self._serving: Serving | None = None
        self._instance = secrets.token_bytes(16)
        self._attempts = count(1)
        self._loop = asyncio.get_running_loop()
        self._alone_since = self._loop.time()
        self._is_refused = self._is_stopping = False
        self._latest = "Starting"
        self._said: set[str] = set()

    def state(self) -> str:
        """Return that it is connected, or else why not."""
        serving = self._serving
        return CONNECTED if serving and serving.link.is_connected else self._latest

    async def async_run(self, stop: asyncio.Event) -> None:
        """Serve until `stop` is set or it has updated, or raise `CommandError`."""
        dialing = asyncio.create_task(self._async_dial_for_good())
        dialing.add_done_callback(lambda _: stop.set())
        try:
            await stop.wait()
            self._is_stopping = True
            if self._serving:
                await self._serving.async_stop()
        finally:
            was_connected = self.state() == CONNECTED
            await self._async_end_link(_STOPPED)
            if was_connected:
                await asyncio.wait((dialing,), timeout=2 * HANG_UP_SECONDS)
            dialing.cancel()
            with suppress(asyncio.CancelledError):
                await dialing

    async def _async_dial_for_good(self) -> None:
        while True:
            self._is_refused = False
            try:
                await self._async_try_keys()
            except CommandError:
                raise
            except DialError as err:
                self._say(str(err))
            except (SandboxError, TimeoutError) as err:
                why = str(err) or "There is no answer"
                self._say(f"The connection to Home Assistant has failed: {why}")
            if self._serving and (ended := self._serving.link.reason):
                self._say(f"The link to Home Assistant has ended: {ended}")
                await self._async_end_link(str(ended))
            if self.has_updated or (self._is_stopping and not self._serving):
                return
            await asyncio.sleep(self._pause())

    def _pause(self) -> float:
        least = REFUSED_REDIAL_SECONDS if self._is_refused else MIN_REDIAL_SECONDS
        most = RESUME_REDIAL_SECONDS if self._serving else MAX_REDIAL_SECONDS
        share = (self._loop.time() - self._alone_since) * REDIAL_SHARE
        # Many clients lose main at the same moment.
        return min(max(share, least), most) * random.uniform(0.5, 1)

    async def _async_try_keys(self) -> None:
        for each in self._keys.tries:
            with suppress(UnknownKeyError):
                async with async_dialed(self._main, each.opener) as connection:
                    await self._async_visit(connection, each)
                return
        self._is_refused = True
        raise DialError(
            f"Home Assistant at {self._main} knows neither a key nor a code of this"
            " machine. It was unpaired, or the code is used up: a code works once, for"
            " a short time, and not after Home Assistant has restarted. Get a new one"
            " in the Sandbox panel"
        )

    async def _async_visit(self, connection: Connection, used: Try) -> None:
        async with asyncio.timeout(GREETING_SECONDS):
            await connection.async_send(self._greeting(used).SerializeToString())
            answer = await async_read(connection, Answer)
        reason = one_line(answer.reason, _MAX_REASON_CHARS)
        if answer.verdict == Answer.VERDICT_MISTAKEN:
            raise CommandError(reason)
        if answer.verdict == Answer.VERDICT_LINKED:
            self._confirm(used)
            await self._async_carry(connection, answer)
            return
        self._is_refused = True
        await self._async_end_link(reason)
        if answer.verdict == Answer.VERDICT_OUTDATED:
            self._confirm(used)
            await self._async_update(connection, answer)
        else:
            self._say(f"Home Assistant has turned this client away: {reason}")

    def _greeting(self, used: Try) -> Greeting:
        serving = self._serving
        greeting = Greeting(
            group=well_formed(self._name),
            hello=Hello(
                host_name=well_formed(socket.gethostname()),
                protocol=MAX_PROTOCOL,
                installation=self._updater.installation(),
            ),
            instance=self._instance,
            attempt=next(self._attempts),
            link=serving.link_id if serving and not serving.link.reason else b"",
        )
        if used.code:
            greeting.new_key_id, greeting.new_secret = used.key.id, used.key.secret
        return greeting

    def _confirm(self, used: Try) -> None:
        is_first = used != self._keys.tries[0]
        if is_first and not self._keys.is_of_the_code(used.key):
            _LOGGER.warning("The code opens nothing, so an earlier key is used")
        # An old key that stays on a full disk does no harm.
        with suppress(CommandError):
            self._keys.confirm(used.key)

    async def _async_carry(self, connection: Connection, answer: Answer) -> None:
        if not (self._serving and self._serving.link_id == answer.link):
            await self._async_end_link("Home Assistant has begun anew")
            if self._is_stopping:
                return
            self._services = self._services or self._new_services(answer.group)
            self._serving = Serving(answer.link, self._services)
        link, began = self._serving.link, self._loop.time()
        self._said.clear()
        self._say(f"Sandbox {answer.group} is connected to {self._main}")
        reason = await link.async_carry(connection)
        # A link that fails as soon as it is made must not keep two machines busy.
        if self._loop.time() - began > RESUME_REDIAL_SECONDS:
            self._alone_since = self._loop.time()
        if not link.reason:
            self._say(f"{reason}. Dialing again")

    async def _async_update(self, connection: Connection, answer: Answer) -> None:
        self._say(
            "This client needs an update, to match Home Assistant"
            f" {one_line(answer.home_assistant)} and its Sandbox"
        )
        self.has_updated = await self._updater.async_update(connection)

    async def _async_end_link(self, why: str) -> None:
        if serving := self._serving:
            await serving.async_end(why)
            self._serving = None

    def _say(self, text: str) -> None:
        """Log what has not been said since the last connection."""
        self._latest = text
        if text not in self._said:
            self._said.add(text)
            _LOGGER.info("%s", text)
