"""A client that has dialled in. Main has no hold on it but the connection."""

import asyncio
from functools import partial
import socket

from sandbox_protocol import Channel, ChannelClosedError
from sandbox_protocol.messages.keeper_pb2 import Started
from sandbox_protocol.messages.lifecycle.core_pb2 import Stop
from sandbox_protocol.processes.pace import Pace, async_sample, family

from ...model.limits import STOP_SECONDS
from ...util.phrases import Phrase
from ..endings import by_error, ending
from .levels import EXTERNAL
from .process import SandboxProcess, async_await_stop, async_new_codec, channel_over
from .stacks import Stacks


class ExternalProcess:
    """Takes the place of a `SandboxProcess`. Its output and stacks stay with it."""

    output = ""
    absence = None
    stacks = Stacks.parse("")

    def __init__(self, group: str, connection: socket.socket, pid: int) -> None:
        """Take a connection. `pid` is 0 for a process that main cannot see."""
        self.started = Started(pid=pid, mechanism=EXTERNAL)
        self._group = group
        self._connection = connection
        self._channel: Channel | None = None

    async def async_start(self) -> Channel:
        """Return a channel that is not started yet."""
        codec = await async_new_codec()
        self._channel = channel_over(self._connection, codec, self._group)
        return self._channel

    async def async_ask_to_stop(self) -> None:
        """Have the process run its stop stages, and wait a while for that."""
        assert self._channel
        self._channel.push(Stop())
        closed = asyncio.create_task(self._channel.wait_closed())
        await async_await_stop(self.pace(), closed, STOP_SECONDS)
        closed.cancel()

    def _pids(self) -> list[int]:
        """Return the process, if main can see it."""
        return [self.started.pid] if self.started.pid else []

    def workers(self) -> list[int]:
        """Return the process and all below it, if main can see it. This blocks."""
        return family(self.started.pid)

    def pace(self, *, of_workers: bool = False, excuses_main: bool = True) -> Pace:
        """Return what follows the process through one wait."""
        look = partial(async_sample, self.workers if of_workers else self._pids)
        return Pace(look, self._waits_for_main if excuses_main else bool)

    def _waits_for_main(self) -> bool:
        """Return whether it has no channel yet, or a call that main works on."""
        return self._channel is None or self._channel.is_answering

    async def async_dump_stacks(self) -> Stacks:
        """Return none. The client prints them when main hangs up."""
        return self.stacks

    def kill(self) -> None:
        """Hang up, at which the client kills its process."""
        self._connection.close()
        if self._channel:
            self._channel.close()

    async def async_end(self) -> None:
        """Free the connection."""
        self.kill()

    def explain(self, problem: Exception) -> Phrase:
        """Return why the connection ended."""
        if isinstance(problem, ChannelClosedError):
            return ending("hung_up")
        return by_error(problem)


type Process = SandboxProcess | ExternalProcess
