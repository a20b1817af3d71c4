"""One child process, from its start to its end."""

import asyncio
from contextlib import suppress
import logging
import os
from pathlib import Path
from pkgutil import resolve_name
import signal
import socket
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from sandbox_protocol import Channel, ChannelClosedError, Codec, Transport
from sandbox_protocol.messages.keeper_pb2 import Policy
from sandbox_protocol.messages.lifecycle.core_pb2 import Stop
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.wire.urls import STDIO, UNIX

from ...model import limits
from ...model.settings import Settings
from ...util.phrases import Phrase
from ..endings import by_error
from .keeper import EXIT_SECONDS, KeptProcess
from .pace import Pace, deadline
from .policy import child_environment
from .printout import OutputReader
from .stacks import Stacks
from .template import Template

_LOGGER = logging.getLogger(__name__)

CLIENT_MODULE = "sandbox_client"

# A dump has no end mark. It is whole when nothing is added for this long.
_DUMP_SECONDS = 0.25
_DUMP_WAIT_SECONDS = 3


async def async_new_codec() -> Codec:
    """Return the codec for one channel. The first one imports what it needs."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(None, home_assistant_codec, resolve_name)


def channel_over(connection: socket.socket, codec: Codec, group: str) -> Channel:
    """Return a channel that has taken a connection over, and is not started yet."""
    return Channel(Transport(*[connection.detach()] * 2), codec, f"sandbox {group}")


class Stopping(Protocol):
    """A process, as far as waiting for its end goes."""

    def pids(self) -> list[int]:
        """Return the processes whose progress counts."""

    @property
    def waits_for_main(self) -> bool:
        """Return whether main is what holds it up."""


async def async_await_stop(
    process: Stopping, ended: asyncio.Future[Any], seconds: float
) -> bool:
    """Return whether a process that is told to stop does so in time."""
    # Main writes the stores, so a slow disk shows as a call that it is answering.
    pace = Pace(process.pids, lambda: process.waits_for_main)
    with suppress(TimeoutError):
        async with deadline(seconds, pace.async_served):
            await asyncio.wait((ended,), timeout=seconds * limits.STOP_PATIENCE)
    return ended.done()


class SandboxProcess(KeptProcess):
    """The process that runs a group's integrations."""

    def __init__(self, policy: Policy, settings: Settings, template: Template) -> None:
        """Prepare a process. It comes from the template unless it must start cold."""
        own = settings.of(policy.group)
        super().__init__(policy, own.python)
        self._group = policy.group
        self._use_socket = settings.uses_socket
        self._template = None if own.cold_start or own.python else template
        self._channel: Channel | None = None
        # Apart from its output, in which a dump would be lost or cut up.
        self._dumps = OutputReader(limits.STACKS_BYTES)

    async def async_start(self) -> Channel:
        """Start the process, and return a channel to it that is not started yet."""
        codec = await async_new_codec()
        connection = await (
            self._async_dial_in() if self._use_socket else self._async_stdio()
        )
        self._channel = channel_over(connection, codec, self._group)
        return self._channel

    async def _async_run_client(self, url: str, stdio: int | None = None) -> None:
        dumps = self._dumps.open()
        self._resources.callback(self._dumps.close)
        arguments = (f"--name={self._group}", f"--url={url}", f"--stacks={dumps}")
        self.policy.url = url
        with os.fdopen(dumps, "wb"):
            if self._template and await self.async_fork(self._template, stdio, dumps):
                return
            variables = child_environment(self._python)
            await self.async_spawn(CLIENT_MODULE, arguments, variables, stdio, (dumps,))

    async def _async_stdio(self) -> socket.socket:
        near, far = socket.socketpair()
        self._resources.enter_context(near)
        with far:
            await self._async_run_client(STDIO, far.fileno())
        return near

    async def _async_dial_in(self) -> socket.socket:
        # Only this user can enter the folder, and it is gone once the child is in.
        with (
            TemporaryDirectory(prefix="sandbox-") as folder,
            socket.socket(socket.AF_UNIX) as listener,
        ):
            listener.bind(path := f"{folder}/channel")
            listener.listen(1)
            listener.setblocking(False)
            await self._async_run_client(f"{UNIX}{path}")
            accepting = asyncio.ensure_future(self._loop.sock_accept(listener))
            try:
                await asyncio.wait(
                    (accepting, self._exited), return_when=asyncio.FIRST_COMPLETED
                )
                if not accepting.done():
                    raise ChannelClosedError("The process did not connect")
                return accepting.result()[0]
            finally:
                accepting.cancel()
                Path(path).unlink()  # noqa: ASYNC240

    def process_exited(self) -> None:
        """Close the channel, which a process that was left behind may hold open."""
        super().process_exited()
        if self._channel and not self._channel.is_closed:
            timer = self._loop.call_later(EXIT_SECONDS, self._channel.close)
            self._resources.callback(timer.cancel)

    async def async_ask_to_stop(self) -> None:
        """Have the process run its stop stages, and insist if it lingers."""
        assert self._channel
        self._channel.push(Stop())
        if not await async_await_stop(self, self._exited, limits.STOP_SECONDS):
            _LOGGER.warning(
                "Sandbox %s did not stop in time, so it is terminated", self._group
            )
            self.send_signal(signal.SIGTERM)
            await async_await_stop(self, self._exited, limits.TERMINATE_SECONDS)

    @property
    def waits_for_main(self) -> bool:
        """Return whether it is yet to be started, or has a call that main works on."""
        return not self._keeper or bool(self._channel and self._channel.is_answering)

    @property
    def stacks(self) -> Stacks:
        """Return the stacks that the process has dumped by itself, as it ended."""
        return Stacks.parse(self._dumps.text)

    async def async_dump_stacks(self) -> Stacks:
        """Return the stacks of all threads. A process that is stopped gives none."""
        self._dumps.clear()
        self.send_signal(signal.SIGUSR1)
        with suppress(TimeoutError):
            async with deadline(_DUMP_WAIT_SECONDS, Pace(self.pids).async_served):
                before = ""
                while not before or before != self._dumps.text:
                    before = self._dumps.text
                    await asyncio.sleep(_DUMP_SECONDS)
        stacks = self.stacks
        self._dumps.clear()
        return stacks

    def explain(self, problem: Exception) -> Phrase:
        """Return why the process ended, given what main noticed first."""
        # A signal may cut a frame short, which is then not the cause.
        is_killed = (self._own_exit_code or 0) < 0
        is_gone = is_killed or isinstance(problem, ChannelClosedError)
        ended = self.exit if is_gone else None
        return self.excess or ended or by_error(problem)
