"""One child process, from its start to its end."""

import asyncio
from contextlib import suppress
import logging
from pathlib import Path
from pkgutil import resolve_name
import socket
from tempfile import TemporaryDirectory
from typing import Any

from sandbox_protocol import Channel, ChannelClosedError, Codec, Transport
from sandbox_protocol.messages.keeper_pb2 import Launch, Policy
from sandbox_protocol.messages.lifecycle.core_pb2 import Stop
from sandbox_protocol.processes.pace import Pace, deadline
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.wire.urls import STDIO, UNIX

from ...model import limits
from ...model.settings import Settings
from ...util.phrases import Phrase
from ..endings import by_error
from .keeper import KeptProcess
from .sites import Site
from .stacks import Stacks

_LOGGER = logging.getLogger(__name__)


async def async_new_codec() -> Codec:
    """Return the codec for one channel. The first one imports what it needs."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(None, home_assistant_codec, resolve_name)


def channel_over(connection: socket.socket, codec: Codec, group: str) -> Channel:
    """Return a channel that has taken a connection over, and is not started yet."""
    return Channel(Transport(*[connection.detach()] * 2), codec, f"sandbox {group}")


async def async_await_stop(
    pace: Pace, ended: asyncio.Future[Any], seconds: float
) -> bool:
    """Return whether a process that is told to stop does so in time.

    Main writes the stores, so a slow disk shows in the pace as a call that it answers.
    """
    with suppress(TimeoutError):
        async with deadline(seconds, pace.async_served):
            await asyncio.wait((ended,), timeout=seconds * limits.STOP_PATIENCE)
    return ended.done()


class SandboxProcess(KeptProcess):
    """The process that runs a group's integrations."""

    def __init__(self, policy: Policy, settings: Settings, site: Site) -> None:
        """Prepare a process. It comes from the template unless it must start cold."""
        super().__init__(policy, site.new_keeper())
        self.site = site
        self._group = policy.group
        self._own = settings.of(policy.group)
        # Between machines, the link is the only way there is.
        self._use_socket = settings.uses_socket and not site.elsewhere
        self._channel: Channel | None = None
        self._closing: asyncio.TimerHandle | None = None

    async def async_start(self) -> Channel:
        """Start the process, and return a channel to it that is not started yet."""
        codec = await async_new_codec()
        connection = await (
            self._async_dial_in() if self._use_socket else self._async_stdio()
        )
        self._channel = channel_over(connection, codec, self._group)
        self.keeper.exited.add_done_callback(self._on_exit)
        return self._channel

    async def _async_run_client(
        self, url: str, stdio: socket.socket | None = None
    ) -> None:
        self.policy.url, own = url, self._own
        launch = Launch(
            policy=self.policy, python=own.python or "", is_cold=own.cold_start
        )
        await self.keeper.async_start(launch, stdio)

    async def _async_stdio(self) -> socket.socket:
        near, far = socket.socketpair()
        with near:
            await self._async_run_client(STDIO, far)
            return near.dup()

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
                    (accepting, self.keeper.exited), return_when=asyncio.FIRST_COMPLETED
                )
                if not accepting.done():
                    raise ChannelClosedError("The process did not connect")
                return accepting.result()[0]
            finally:
                accepting.cancel()
                Path(path).unlink()  # noqa: ASYNC240

    def _on_exit(self, _: object) -> None:
        """Close the channel, which a process that was left behind may hold open."""
        if self._channel and not self._channel.is_closed:
            seconds = self.keeper.last_frames_seconds
            self._closing = self._loop.call_later(seconds, self._channel.close)

    async def async_ask_to_stop(self) -> None:
        """Have the process run its stop stages, and insist if it lingers."""
        assert self._channel
        self._channel.push(Stop())
        exited = self.keeper.exited
        if not await async_await_stop(self.pace(), exited, limits.STOP_SECONDS):
            _LOGGER.warning(
                "Sandbox %s did not stop in time, so it is terminated", self._group
            )
            self.keeper.terminate()
            await async_await_stop(self.pace(), exited, limits.TERMINATE_SECONDS)
        if exited.done():
            # The news of its exit may have overtaken its last frames.
            await self._channel.wait_closed()

    async def async_end(self) -> None:
        """Make sure that the process is gone, and free what it used."""
        self.keeper.exited.remove_done_callback(self._on_exit)
        if self._closing:
            self._closing.cancel()
        await super().async_end()

    def kill(self) -> None:
        """Have the keeper kill the child and all below it."""
        self.keeper.kill()

    def workers(self) -> list[int]:
        """Return the child and all below it, if on this machine. This blocks."""
        return self.keeper.workers()

    def pace(self, *, of_workers: bool = False, excuses_main: bool = True) -> Pace:
        """Return what follows the process through one wait."""
        waits = self._waits_for_main if excuses_main else bool
        return self.keeper.pace(waits, of_workers=of_workers)

    def _waits_for_main(self) -> bool:
        """Return whether it is yet to be started, or has a call that main works on."""
        is_answering = self._channel and self._channel.is_answering
        return not self.keeper.has_begun or bool(is_answering)

    @property
    def absence(self) -> str | None:
        """Return why its machine has gone, if it has."""
        return self.site.absence

    @property
    def stacks(self) -> Stacks:
        """Return the stacks that the process has dumped by itself, as it ended."""
        return Stacks.parse(self.keeper.stacks)

    async def async_dump_stacks(self) -> Stacks:
        """Return the stacks of all threads. A process that is stopped gives none."""
        return Stacks.parse(await self.keeper.async_dump_stacks())

    def explain(self, problem: Exception) -> Phrase:
        """Return why the process ended, given what main noticed first."""
        # A signal may cut a frame short, which is then not the cause.
        is_killed = (self._own_exit_code or 0) < 0
        is_gone = is_killed or isinstance(problem, ChannelClosedError)
        ended = self.exit if is_gone else None
        return self.excess or ended or by_error(problem)
