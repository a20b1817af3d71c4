"""Which groups run on other machines, and which keys and codes open them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
import logging
from pathlib import Path
from typing import Any, Final

from homeassistant.core import HomeAssistant, callback
from homeassistant.util import dt as dt_util
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol import HandshakeError
from sandbox_protocol.link.codes import Key, key_in, new_code
from sandbox_protocol.messages.remote.greeting_pb2 import Hello

from ...model.const import MAIN
from ...model.errors import PlacementError
from ...model.group_names import check_group_name
from ...model.limits import CODE_SECONDS, MAX_CODES, PARTING_SECONDS
from ...model.pairings import Pairing, load_pairings, save_pairings
from ...model.settings import Settings
from .machine import STOPPING, RemoteMachine

_LOGGER = logging.getLogger(__name__)

DATA_MACHINES: Final[HassKey[Machines]] = HassKey("sandbox.machines")

_UNPAIRED = "This machine was unpaired"
_REPLACED = "Another machine was paired in its place"


@dataclass(frozen=True, slots=True)
class Code:
    """What pairs one client with a group. No code outlasts a restart of main."""

    group: str
    text: str = field(repr=False)
    expires: datetime
    deadline: float
    """By the loop's clock, which is not set when the home finds a time server."""


@dataclass(frozen=True, slots=True)
class Pass:
    """A key that main knows, and the one group that it opens."""

    group: str
    key: Key
    is_code: bool


class Machines:
    """Pairs and unpairs. A change is on the disk before it takes effect."""

    def __init__(
        self,
        hass: HomeAssistant,
        settings: Settings,
        config_dir: Path,
        paused: Callable[[str, str], AbstractAsyncContextManager[None]],
    ) -> None:
        """Start with none. `paused` keeps a group without a process, for a reason."""
        self._hass = hass
        self._settings = settings
        self._config_dir = config_dir
        self._paused = paused
        self._machines: dict[str, RemoteMachine] = {}
        self._stored: dict[str, Pairing | None] = {}
        self._codes: dict[str, Code] = {}
        self._changing: dict[str, asyncio.Lock] = {}
        self._saving = asyncio.Lock()
        hass.data[DATA_MACHINES] = self

    async def async_load(self) -> None:
        """Read the pairings. Without them no group may start, lest it start here."""
        self._stored = await self._hass.async_add_executor_job(
            load_pairings, self._config_dir
        )
        for group, pairing in self._stored.items():
            if self._settings.of(group).external:
                _LOGGER.warning("Sandbox %s is external, so its pairing rests", group)
                self._settings.remote.discard(group)
            else:
                self._take(group, pairing, "")

    def __iter__(self) -> Iterator[RemoteMachine]:
        return iter(list(self._machines.values()))

    def get(self, group: str) -> RemoteMachine | None:
        """Return the machine of a group, if that is remote."""
        return self._machines.get(group)

    def find(self, key_id: str) -> Pass | None:
        """Return the key or the code that has an id, if it opens anything now."""
        if (code := self._codes.get(key_id)) and self._hass.loop.time() < code.deadline:
            return Pass(code.group, key_in(code.text), is_code=True)
        for group, machine in self._machines.items():
            if machine.pairing and machine.pairing.key.id == key_id:
                return Pass(group, machine.pairing.key, is_code=False)
        return None

    @callback
    def async_new_code(self, group: str) -> Code:
        """Return a code for a group, or raise `PlacementError` if it can have none."""
        if check_group_name(group).casefold() == MAIN:
            raise PlacementError(f"{MAIN} is no sandbox, so it cannot be paired")
        if self._settings.of(group).external:
            raise PlacementError(
                f"Sandbox {group} is external. Remove that from configuration.yaml"
                " before you pair it"
            )
        if len(self._codes) >= MAX_CODES:
            del self._codes[next(iter(self._codes))]
        expires = dt_util.utcnow() + timedelta(seconds=CODE_SECONDS)
        code = Code(group, new_code(), expires, self._hass.loop.time() + CODE_SECONDS)
        self._codes[key_in(code.text).id] = code
        return code

    async def async_pair(
        self, code: Pass, key: Key, hello: Hello, address: str
    ) -> Pass:
        """Take a client's key for its code, or raise `HandshakeError` or `OSError`."""
        paired = Pass(code.group, key, is_code=False)
        pairing = Pairing(
            key, dt_util.utcnow(), hello.SerializeToString(deterministic=True), address
        )
        await self._async_see_through(self._async_pair(code, paired, pairing))
        return paired

    async def _async_pair(self, code: Pass, paired: Pass, pairing: Pairing) -> None:
        group, key = paired.group, paired.key
        async with self._changing.setdefault(group, asyncio.Lock()):
            if (holder := self.find(key.id)) == paired:
                return
            if holder or self.find(code.key.id) != code:
                raise HandshakeError("The pairing code has been used, or has expired")
            async with self._async_parted(group, "it moves to another machine"):
                await self._async_store(lambda stored: stored | {group: pairing})
                self._void_codes(group)
                self._take(group, pairing, _REPLACED)
            _LOGGER.info("Sandbox %s is paired with %s", group, pairing.address)

    async def async_unpair(self, group: str, *, run_here: bool) -> None:
        """Forget a group's key and codes. It waits for a new client, or runs here."""
        await self._async_see_through(self._async_unpair(group, run_here=run_here))

    async def _async_unpair(self, group: str, *, run_here: bool) -> None:
        self._void_codes(group)
        async with self._changing.setdefault(group, asyncio.Lock()):
            if not (machine := self.get(group)):
                return
            if not run_here:
                await self._async_store(lambda stored: stored | {group: None})
                machine.async_set_pairing(None, _UNPAIRED)
            async with self._async_parted(group, "its machine was unpaired"):
                if run_here:
                    await self._async_store(
                        lambda stored: {k: v for k, v in stored.items() if k != group}
                    )
                    del self._machines[group]
                    self._settings.remote.discard(group)
                    machine.async_set_pairing(None, _UNPAIRED)

    async def async_remember(self, machine: RemoteMachine) -> None:
        """Store what a client has last said about itself, if that is new."""
        if not ((pairing := machine.pairing) and machine.hello):
            return
        hello, group = (
            machine.hello.SerializeToString(deterministic=True),
            machine.group,
        )

        def change(stored: dict[str, Pairing | None]) -> dict[str, Pairing | None]:
            if (old := stored.get(group)) and old.key == pairing.key:
                return stored | {
                    group: replace(old, hello=hello, address=machine.address)
                }
            return stored

        try:
            await self._async_store(change)
        except OSError as err:
            _LOGGER.debug("Cannot store the client of sandbox %s: %s", group, err)

    @callback
    def async_stopping(self) -> None:
        """End the links that are cut. The server takes no more connections."""
        for machine in self:
            if machine.link and not machine.link.is_connected:
                machine.async_end_link(STOPPING)

    @callback
    def async_stop(self) -> None:
        """End every link, now that no group needs its own."""
        for machine in self:
            machine.async_end_link(STOPPING)
            if machine.rival:
                machine.async_name_rival("")

    async def _async_see_through(self, change: Coroutine[Any, Any, None]) -> None:
        """Finish a change even if whoever has asked for it goes away."""
        await asyncio.shield(self._hass.async_create_task(change))

    @asynccontextmanager
    async def _async_parted(self, group: str, why: str) -> AsyncIterator[None]:
        """Stop a group in order, but wait only so long for a client that must go."""
        timer = None
        if machine := self.get(group):
            later = self._hass.loop.call_later
            timer = later(PARTING_SECONDS, machine.async_end_link, _UNPAIRED)
        try:
            async with self._paused(group, why):
                yield
        finally:
            if timer:
                timer.cancel()

    def _take(self, group: str, pairing: Pairing | None, why: str) -> None:
        if group not in self._machines:
            self._machines[group] = RemoteMachine(self._hass, group)
        self._settings.remote.add(group)
        self._machines[group].async_set_pairing(pairing, why)

    def _void_codes(self, group: str) -> None:
        self._codes = {k: v for k, v in self._codes.items() if v.group != group}

    async def _async_store(
        self, change: Callable[[dict[str, Pairing | None]], dict[str, Pairing | None]]
    ) -> None:
        async with self._saving:
            if (stored := change(self._stored)) != self._stored:
                await self._hass.async_add_executor_job(
                    save_pairings, self._config_dir, stored
                )
                self._stored = stored
