"""What main and one run of a client share, for longer than a connection may last.

Time is counted in beats and not read from a clock. So the two clocks may differ, and
a stall of this side's own loop is not held against the peer.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
import socket

from ..errors import (
    ChannelClosedError,
    LinkCutError,
    LinkEndedError,
    ProtocolError,
    SandboxError,
)
from ..limits import BEAT_SECONDS, MAX_NOTICES, RESUME_BEATS, SILENT_BEATS
from ..text import one_line
from ..wire.channel import Channel
from ..wire.codec import Codec
from ..wire.transport import Transport
from .pipes import Pipe
from .records import Kind, Record
from .secure import Connection

type _Step = Callable[[Connection], Awaitable[None]]


class Link:
    """One end. Main opens pipes, and names them to the client over `channel`."""

    def __init__(self, peer: str, on_change: Callable[[], None] = lambda: None) -> None:
        """Begin without a connection. `on_change` hears of each one, and of the end."""
        self.silent_beats = 0
        """For how many beats nothing has been heard."""
        self.reason: SandboxError | None = None
        """Why the link has ended, once it has."""
        self._loop = asyncio.get_running_loop()
        self._on_change = on_change
        self._pipes: dict[int, Pipe] = {}
        self._numbers = count(1)
        self._due: dict[Pipe, None] = {}
        self._notices: dict[Record, None] = {}
        self._has_work = asyncio.Event()
        self._connection: Connection | None = None
        self._heard = 0
        self._lost: asyncio.Future[SandboxError] | None = None
        self._ended = asyncio.Event()
        self._timer = self._loop.call_later(BEAT_SECONDS, self._beat)
        near, far = socket.socketpair()
        self.accept(0, far)
        transport = Transport(*[near.detach()] * 2)
        self.channel = Channel(transport, Codec([OSError]), peer)
        """Its owner adds the handlers and starts it. It closes with the link."""

    @property
    def is_connected(self) -> bool:
        """Return whether it has a connection that is not known to be dead."""
        return bool(self._connection and self._lost and not self._lost.done())

    def open(self, local: socket.socket) -> Pipe:
        """Take a socket over, whose bytes cross once the peer has accepted the pipe."""
        return self._add(next(self._numbers), local)

    def accept(self, number: int, local: socket.socket) -> Pipe:
        """Take a socket over, as this end of a pipe that the peer has opened."""
        if not (pipe := self._add(number, local)).is_closed:
            pipe.meet()
        return pipe

    async def async_carry(self, connection: Connection) -> SandboxError:
        """Use a connection in place of any other, and return why that has stopped."""
        if ended := self.reason:
            return ended
        self._lose(ChannelClosedError("A newer connection took its place"))
        self._lost = lost = asyncio.Future[SandboxError]()
        self._connection, self._heard = connection, connection.heard
        self.silent_beats = 0
        for pipe in self._pipes.values():
            pipe.rewind()
        self._on_change()
        tasks = [
            self._loop.create_task(self._async_pump(each, connection))
            for each in (self._async_receive, self._async_send)
        ]
        try:
            reason = await lost
        finally:
            for task in tasks:
                task.cancel()
            if self._connection is connection:
                self._lose(ChannelClosedError("The connection was given up"))
        if reason is self.reason and not isinstance(reason, LinkEndedError):
            await _async_say_goodbye(connection, reason)
        return reason

    async def async_is_alive(self) -> bool:
        """Return whether the peer is heard once more before its connection is lost."""
        connection, lost = self._connection, self._lost
        heard = connection.heard if connection else 0
        while connection and lost and not lost.done():
            if connection.heard != heard:
                return True
            await asyncio.wait((lost,), timeout=BEAT_SECONDS / 4)
        return False

    def end(self, why: str) -> None:
        """End the link for good. A peer that is connected is told why."""
        self._end(ChannelClosedError(why))

    async def async_wait_ended(self) -> SandboxError:
        """Wait for the link to end, and return why it did."""
        await self._ended.wait()
        assert self.reason
        return self.reason

    def _add(self, number: int, local: socket.socket) -> Pipe:
        self._pipes[number] = pipe = Pipe(number, local, self._on_due, self._on_closed)
        if self.reason:
            pipe.close()
        return pipe

    def _on_due(self, pipe: Pipe) -> None:
        self._due[pipe] = None
        self._has_work.set()

    def _on_closed(self, pipe: Pipe) -> None:
        del self._pipes[pipe.number]
        self._due.pop(pipe, None)
        self._notify(Record(Kind.GONE, pipe.number))
        if pipe.number == 0:
            self.end("Its channel has closed")

    def _notify(self, record: Record) -> None:
        self._notices[record] = None
        self._has_work.set()

    def _beat(self) -> None:
        self._timer = self._loop.call_later(BEAT_SECONDS, self._beat)
        heard = self._connection.heard if self._connection else self._heard
        self.silent_beats = self.silent_beats + 1 if heard == self._heard else 0
        self._heard = heard
        if self.channel.is_closed:
            self.end("Its channel has closed")
        elif self.silent_beats >= RESUME_BEATS:
            self._end(LinkCutError("The network was cut for too long"))
        elif self.silent_beats >= SILENT_BEATS:
            self._lose(ChannelClosedError("The peer has gone silent"))
        else:
            self._notify(Record(Kind.BEAT))
            for pipe in self._pipes.values():
                pipe.confirm()

    def _lose(self, reason: SandboxError) -> None:
        if self._connection and self._lost:
            self._connection = None
            if not self._lost.done():
                self._lost.set_result(reason)
            if not self.reason:
                self._on_change()

    def _end(self, reason: SandboxError) -> None:
        if self.reason:
            return
        self.reason = reason
        self._timer.cancel()
        self._lose(reason)
        for pipe in list(self._pipes.values()):
            pipe.close()
        self.channel.close(reason)
        self._ended.set()
        self._on_change()

    async def _async_pump(self, step: _Step, connection: Connection) -> None:
        try:
            while self._connection is connection:
                await step(connection)
        except ChannelClosedError as err:
            if self._connection is connection:
                self._lose(err)
        except ProtocolError as err:
            self._end(err)

    async def _async_receive(self, connection: Connection) -> None:
        record = Record.parse(await connection.async_receive())
        if record.kind is Kind.BEAT or self._connection is not connection:
            return
        if record.kind is Kind.BYE:
            self._end(LinkEndedError(one_line(record.data.decode(errors="replace"))))
        elif pipe := self._pipes.get(record.pipe):
            pipe.receive(record)
        elif record.kind is not Kind.GONE:
            if len(self._notices) > MAX_NOTICES:
                raise ProtocolError("The peer has stopped reading")
            self._notify(Record(Kind.GONE, record.pipe))

    async def _async_send(self, connection: Connection) -> None:
        """Send one record. The pipes take turns, so that a file holds up no state."""
        record: Record | None = None
        if self._notices:
            del self._notices[record := next(iter(self._notices))]
        elif self._due:
            del self._due[pipe := next(iter(self._due))]
            if record := pipe.next_record():
                self._due[pipe] = None
        else:
            self._has_work.clear()
            await self._has_work.wait()
        if record:
            await connection.async_send(bytes(record))


async def _async_say_goodbye(connection: Connection, reason: SandboxError) -> None:
    with suppress(ChannelClosedError, TimeoutError):
        async with asyncio.timeout(BEAT_SECONDS):
            await connection.async_send(
                bytes(Record(Kind.BYE, 0, 0, str(reason).encode()))
            )
