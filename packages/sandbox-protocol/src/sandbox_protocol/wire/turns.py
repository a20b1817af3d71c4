"""Spreads a peer's messages over turns of the loop, so that a flood stalls nothing."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from time import monotonic

from ..errors import ProtocolError
from ..limits import MESSAGES_PER_TURN, TURN_SECONDS
from .transport import Transport


class Turns[M]:
    """Handles messages in order, and holds the peer up while any are waiting."""

    def __init__(
        self,
        transport: Transport,
        handle: Callable[[M], None],
        on_error: Callable[[ProtocolError], None],
    ) -> None:
        """Start with nothing waiting."""
        self.pauses = 0
        """How often the peer has been held up."""
        self._transport = transport
        self._handle = handle
        self._on_error = on_error
        self._loop = asyncio.get_running_loop()
        self._waiting: Iterator[M] = iter(())
        self._next: asyncio.Handle | None = None
        self._read = -1
        self._room = 0
        self._ends_at = 0.0
        self._rest = 0.0
        self._is_paused = False
        self._is_closed = False

    def feed(self, messages: Iterable[M]) -> None:
        """Take one frame's messages. No frame comes while earlier ones wait."""
        self._waiting = iter(messages)
        if self._read != self._transport.reads:
            self._begin_turn()
        self._work()

    def rest(self, seconds: float) -> None:
        """From a handler: let this time pass before the next message."""
        self._rest += seconds

    def count(self, messages: int) -> None:
        """From a handler: its message has done the work of this many more."""
        self._room -= messages

    def feed_lines(
        self, lines: list[bytes], handle: Callable[[list[bytes]], None]
    ) -> None:
        """Like `feed`, for a frame of lines, which are handled at one go."""
        if self._read != self._transport.reads:
            self._begin_turn()
        handle(lines)
        self._room -= len(lines)
        if (
            self._rest or self._room <= 0 or monotonic() > self._ends_at
        ) and not self._is_closed:
            self._pause()

    def close(self) -> None:
        """Drop what waits."""
        self._is_closed = True
        self._waiting = iter(())
        if self._next:
            self._next.cancel()

    def _begin_turn(self) -> None:
        self._read = self._transport.reads
        self._room, self._ends_at = MESSAGES_PER_TURN, monotonic() + TURN_SECONDS

    def _work(self) -> None:
        for message in self._waiting:
            self._handle(message)
            if self._is_closed:
                return
            self._room -= 1
            if self._rest or self._room <= 0 or monotonic() > self._ends_at:
                self._pause()
                return

    def _pause(self) -> None:
        self.pauses += 1
        self._is_paused = True
        self._transport.pause()
        self._next = self._loop.call_soon(self._end_turn)

    def _end_turn(self) -> None:
        # As a timer, this comes after the tasks that the messages have woken.
        rest, self._rest = self._rest, 0
        self._next = self._loop.call_later(rest, self._go_on)

    def _go_on(self) -> None:
        self._next, self._is_paused = None, False
        self._begin_turn()
        try:
            self._work()
        except ProtocolError as err:
            self._on_error(err)
        if not self._is_paused:
            self._transport.resume()
