"""What main shows of one integration, whether or not a process serves it.

Entities, actions, webhooks and the like belong here, and so go with the integration
to another group. A process only takes them over. While there is none they stay as
they are, and calls wait. `group_state` has the phases.
"""

import asyncio
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Protocol

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
)
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from ..model import limits
from ..model.errors import SandboxUnavailableError
from ..model.group_state import Phase
from ..model.yaml_sections import Section
from .contexts import calling_process
from .entities.kept_entities import KeptEntities
from .peer import Peer
from .shared_home.missed import MissedEvents

_COMING = (ConfigEntryState.SETUP_IN_PROGRESS, ConfigEntryState.SETUP_RETRY)


class _Integration(Protocol):
    """What a presence asks of the integration that it belongs to."""

    domain: str
    group: str
    section: Section

    @property
    def group_peer(self) -> Peer | None: ...

    def unavailable(self) -> SandboxUnavailableError: ...


@dataclass(slots=True)
class _Registration:
    """Something that a process has put on main."""

    peer: Peer
    form: object
    undo: Callable[[], object]


class Presence:
    """Keeps one integration's place on main from one process to the next."""

    def __init__(self, hass: HomeAssistant, hosted: _Integration) -> None:
        """Start with nothing shown."""
        self._hosted = hosted
        self._hass = hass
        self.phase = Phase.SERVED
        self.must_wait = False
        """Whether a call has to go through `async_wait`."""
        self.entities = KeptEntities(hass)
        self.missed: MissedEvents | None = None
        """What it would have heard while it is away."""
        self._registered: dict[Hashable, _Registration] = {}
        self._queue: dict[asyncio.Future[None], None] = {}
        self._if_down: list[Callable[[SandboxUnavailableError], object]] = []
        self._deadline: asyncio.TimerHandle | None = None
        self._stop_watching: CALLBACK_TYPE | None = None
        self._is_set_up = self._is_held = False
        self._change = asyncio.Event()
        self.interrupted: set[str] = set()
        """The entries that were running when it left. Only those are waited for."""

    @property
    def peer(self) -> Peer | None:
        """Return the process that hosts the integration, if one does."""
        peer = self._hosted.group_peer
        is_host = (
            peer and not peer.has_left and peer.authority.hosts(self._hosted.domain)
        )
        return peer if is_host else None

    @property
    def has_queue(self) -> bool:
        """Return whether any call waits."""
        return bool(self._queue)

    @property
    def is_calling(self) -> bool:
        """Return whether its own process made this call, perhaps as it sets up."""
        return (peer := self.peer) is not None and calling_process.get() is peer

    def unavailable(self) -> SandboxUnavailableError:
        """Return the error for a call that no process will get."""
        return self._hosted.unavailable()

    async def async_wait(self) -> None:
        """Wait while the integration is away, behind the calls that came before."""
        peer = self._hosted.group_peer
        if peer and peer.is_closed:
            peer.async_leave()
        if not self.must_wait or self.is_calling:
            return
        if len(self._queue) >= limits.MAX_WAITING_CALLS:
            cause = f"{len(self._queue)} calls wait for it already"
            raise SandboxUnavailableError(self._hosted.group, cause)
        turn = self._hass.loop.create_future()
        self._queue[turn] = None
        try:
            if not self._is_closed_to_calls:
                # Those before it have been woken, and have yet to run.
                self._hass.loop.call_soon(self._wake, turn)
            await turn
        finally:
            del self._queue[turn]
            self.must_wait = self._is_closed_to_calls or bool(self._queue)

    @property
    def _is_closed_to_calls(self) -> bool:
        return self.phase is Phase.AWAY or (
            self._is_held and self.phase is Phase.SERVED
        )

    @callback
    def async_hold(self, *, is_held: bool) -> None:
        """Have calls wait here while the process is out of reach, or let them go.

        One that has been sent would be lost if another process took its place.
        """
        if is_held != self._is_held:
            self._is_held = is_held
            self._admit(None)

    def _admit(self, error: Exception | None) -> None:
        self.must_wait = self._is_closed_to_calls or bool(self._queue)
        for turn in () if self._is_closed_to_calls else self._queue:
            self._wake(turn, error)

    async def async_peer_for(self, key: Hashable, *, is_answer: bool = False) -> Peer:
        """Wait for the process that has taken something over, or raise.

        What may be a device's answer to the set-up does not wait for the set-up.
        """
        if not (is_answer and self.is_served(key) and not self._queue):
            await self.async_wait_while(lambda: self.left_behind(key) is not None)
        if not self.is_served(key):
            raise self.unavailable()
        return self._registered[key].peer

    async def async_wait_while(self, is_missing: Callable[[], bool]) -> None:
        """Like `async_wait`, and then for what is registered only after the set-up."""
        await self.async_wait()
        while self._deadline and is_missing() and not self.is_calling:
            await self._change.wait()
            await self.async_wait()

    @callback
    def async_note_change(self) -> None:
        """Have those who wait for something to be registered look again."""
        self._change.set()
        self._change.clear()

    def is_served(self, key: Hashable) -> bool:
        """Return whether a running process has put something on main."""
        if (registration := self._registered.get(key)) is None:
            return False
        return not (registration.peer.has_left or registration.peer.is_closed)

    def has(self, key: Hashable) -> bool:
        """Return whether something is on main, from this process or an earlier."""
        return key in self._registered

    def left_behind(self, key: Hashable) -> Any:
        """Return the form of what an earlier process has left, or None."""
        is_left = self.has(key) and not self.is_served(key)
        return self._registered[key].form if is_left else None

    def take_over(self, peer: Peer, key: Hashable, form: object) -> bool:
        """Give a process what an earlier one left in this form, if there is such."""
        if is_same := self.left_behind(key) == form:
            self._registered[key].peer = peer
            self.async_note_change()
        return bool(is_same)

    def put(
        self,
        peer: Peer,
        key: Hashable,
        form: object,
        undo: Callable[[], object],
    ) -> None:
        """Note what a process has put on main, and what takes it away."""
        self._registered[key] = _Registration(peer, form, undo)
        self.async_note_change()

    def drop(self, key: Hashable) -> None:
        """Take something away, if it is there."""
        if registration := self._registered.pop(key, None):
            registration.undo()
            self.async_note_change()

    def if_down(self, action: Callable[[SandboxUnavailableError], object]) -> None:
        """Call `action` if the integration is not back in time."""
        if self.phase is Phase.AWAY:
            self._if_down.append(action)
        else:
            action(self.unavailable())

    @callback
    def async_leave(self, missed: MissedEvents) -> None:
        """Keep everything as it is, since the process has ended or is about to."""
        self._is_set_up = False
        self.entities.async_orphan()
        if self.phase is Phase.DOWN:
            self.entities.async_settle(keep_orphans=True)
        else:
            self.missed = self.missed or missed.hold(self)
        if self.phase is Phase.SERVED:
            self.phase, self.must_wait = Phase.AWAY, True
            self._begin_settling()

    def forget_missed(self) -> None:
        """Stop keeping what it has missed, since that is delivered or too old."""
        if self.missed:
            self.missed.release(self)
            self.missed = None

    @callback
    def async_note_set_up(self) -> None:
        """Note that a new process has tried once to set everything up."""
        self._is_set_up = True
        self._return_if_ready()

    @callback
    def async_give_up(self) -> None:
        """Stop waiting for a process, and show the entities as unavailable."""
        if self.phase is not Phase.AWAY:
            return
        if not self._hass.is_stopping:
            self.entities.async_settle(keep_orphans=True)
        error, actions = self.unavailable(), self._if_down
        self._end_absence(Phase.DOWN, error)
        self._cancel_deadline()
        for action in actions:
            action(error)

    @callback
    def async_stop(self) -> None:
        """Fail the calls that wait. States stay, as local ones do at the end."""
        self.async_give_up()
        self._cancel_deadline()
        self.entities.async_stop()

    @callback
    def async_clear(self) -> None:
        """Take away what no process has taken over."""
        if self.phase is not Phase.SERVED:
            self._end_absence(Phase.SERVED, None)
        self._cancel_deadline()
        if self._stop_watching:
            self._stop_watching()
            self._stop_watching = None
        self.entities.async_settle(keep_orphans=False)
        for key in [each for each in self._registered if not self.is_served(each)]:
            self.drop(key)

    @callback
    def async_count_from(self, seconds_ago: float) -> None:
        """Count the absence from earlier, as its process was out of reach before."""
        if self.phase is Phase.AWAY and (deadline := self._deadline):
            loop = self._hass.loop
            when = loop.time() - seconds_ago + limits.GRACE_SECONDS
            if when <= loop.time():
                self.async_give_up()
            elif when < deadline.when():
                deadline.cancel()
                self._deadline = loop.call_at(when, self._on_time)

    def _begin_settling(self) -> None:
        self._cancel_deadline()
        self._deadline = self._hass.loop.call_later(limits.GRACE_SECONDS, self._on_time)
        self._stop_watching = self._stop_watching or async_dispatcher_connect(
            self._hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry
        )

    def _cancel_deadline(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None
            self.async_note_change()

    def _on_time(self) -> None:
        if self.phase is Phase.AWAY:
            self.async_give_up()
        elif self.phase is Phase.SERVED:
            self.async_clear()

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.domain != self._hosted.domain:
            return
        if change is ConfigEntryChange.REMOVED or (
            entry.disabled_by and entry.state is ConfigEntryState.NOT_LOADED
        ):
            closing = self.entities.async_close_platforms(entry.entry_id)
            self._hass.async_create_task(closing)
            if not self._states() and not self._hosted.section:
                self.async_clear()
        self._return_if_ready()

    def _states(self) -> set[ConfigEntryState]:
        entries = self._hass.config_entries.async_entries(
            self._hosted.domain, include_ignore=False, include_disabled=False
        )
        return {each.state for each in entries}

    def _return_if_ready(self) -> None:
        """Return, unless all that there is to call is still trying to connect."""
        if self.phase is Phase.SERVED or not (self._is_set_up and self.peer):
            return
        states = self._states()
        if ConfigEntryState.LOADED in states or states.isdisjoint(_COMING):
            if self.phase is Phase.DOWN:
                self._begin_settling()
            self.entities.async_release()
            self._end_absence(Phase.SERVED, None)

    def _end_absence(self, phase: Phase, error: Exception | None) -> None:
        self.phase, self._if_down = phase, []
        self.interrupted.clear()
        self.must_wait = bool(self._queue)
        if peer := self.peer:
            peer.async_absence_ended()
        self.forget_missed()
        self._admit(error)

    def _wake(self, turn: asyncio.Future[Any], error: Exception | None = None) -> None:
        if turn.done():
            return
        if error:
            turn.set_exception(error)
        else:
            turn.set_result(None)
