"""One child process, from its start to its end."""

import asyncio
from contextlib import ExitStack, suppress
import logging
import os
from pathlib import Path
from pkgutil import resolve_name
import signal
import socket
import sys
from tempfile import TemporaryDirectory

from sandbox_protocol import Channel, ChannelClosedError, Transport
from sandbox_protocol.messages.core_pb2 import Stop
from sandbox_protocol.tables.classes import home_assistant_codec
from sandbox_protocol.text import one_line, printable
from sandbox_protocol.urls import STDIO, UNIX

from . import limits
from .folders import GroupFolders

_LOGGER = logging.getLogger(__name__)

CLIENT_COMMAND = (sys.executable, "-P", "-m", "sandbox_client")

# These make their holder an administrator of the whole machine.
_CREDENTIALS = ("HASSIO_TOKEN", "SUPERVISOR_TOKEN")

# How long an exit may take to show after the channel has closed.
_EXIT_SECONDS = 1


class SandboxProcess(asyncio.SubprocessProtocol):
    """A child, in a process group of its own."""

    def __init__(self, group: str, folders: GroupFolders, use_socket: bool) -> None:
        """Prepare a process that has not been started."""
        self._group = group
        self._folders = folders
        self._use_socket = use_socket
        self._loop = asyncio.get_running_loop()
        self._exited = self._loop.create_future()
        self._resources = ExitStack()
        self._subprocess: asyncio.SubprocessTransport | None = None
        self._channel: Channel | None = None
        self._tail = b""
        self._own_exit_code: int | None = None

    @property
    def pid(self) -> int | None:
        """Return the process id, once there is one."""
        return self._subprocess.get_pid() if self._subprocess else None

    @property
    def output(self) -> str:
        """Return the last that the process printed, as a passage for the log."""
        text = printable(self._tail.decode(errors="replace").strip())
        return f"\nIts last output:\n{text}".replace("\n", "\n  ") if text else ""

    async def async_start(self) -> Channel:
        """Start the process, and return a channel to it that is not started yet."""
        codec = await self._loop.run_in_executor(
            None, home_assistant_codec, resolve_name
        )
        connection = await (
            self._async_dial_in() if self._use_socket else self._async_stdio()
        )
        descriptor = connection.detach()
        self._channel = Channel(
            Transport(descriptor, descriptor), codec, f"sandbox {self._group}"
        )
        return self._channel

    async def _async_stdio(self) -> socket.socket:
        near, far = socket.socketpair()
        self._resources.enter_context(near)
        with far:
            await self._async_spawn(STDIO, far.fileno(), far.fileno())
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
            await self._async_spawn(
                f"{UNIX}{path}", asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
            )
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

    async def _async_spawn(self, url: str, stdin: int, stdout: int) -> None:
        # The child has itself killed when the end that only main holds is closed.
        lifeline, held = os.pipe()
        self._resources.callback(os.close, held)
        try:
            self._subprocess, _ = await self._loop.subprocess_exec(
                lambda: self,
                *CLIENT_COMMAND,
                *(f"--name={self._group}", f"--url={url}", f"--lifeline={lifeline}"),
                stdin=stdin,
                stdout=stdout,
                cwd=self._folders.private,
                env={k: v for k, v in os.environ.items() if k not in _CREDENTIALS},
                pass_fds=(lifeline,),
                start_new_session=True,
            )
        finally:
            os.close(lifeline)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        """Keep the end of what the process prints."""
        assert isinstance(data, bytes)
        self._tail = (self._tail + data)[-limits.OUTPUT_TAIL_BYTES :]
        if _LOGGER.isEnabledFor(logging.DEBUG):
            text = one_line(data.decode(errors="replace"), limits.OUTPUT_TAIL_BYTES)
            _LOGGER.debug("Sandbox %s printed: %s", self._group, text)

    def process_exited(self) -> None:
        """End what the process left behind, which may hold the channel open."""
        self._exited.set_result(None)
        self._signal(signal.SIGKILL)
        if self._channel:
            # A process that left the group could still do so.
            timer = self._loop.call_later(_EXIT_SECONDS, self._channel.close)
            self._resources.callback(timer.cancel)

    async def async_ask_to_stop(self) -> None:
        """Have the process run its stop stages, and insist if it lingers."""
        assert self._channel
        self._channel.push(Stop())
        if not await self._async_wait(limits.STOP_SECONDS):
            _LOGGER.warning(
                "Sandbox %s did not stop in time, so it is terminated", self._group
            )
            self._signal(signal.SIGTERM)
            await self._async_wait(limits.TERMINATE_SECONDS)

    async def async_end(self) -> None:
        """Make sure that the process is gone, and free what it used."""
        try:
            if self._subprocess:
                if await self._async_wait(_EXIT_SECONDS):
                    self._own_exit_code = self._subprocess.get_returncode()
                else:
                    self._signal(signal.SIGKILL)
                    await self._async_wait(limits.TERMINATE_SECONDS)
        finally:
            if self._subprocess:
                self._subprocess.close()
            self._resources.close()

    def explain(self, problem: Exception) -> str:
        """Return why the process ended, given what main noticed first."""
        if (code := self._own_exit_code) is None or not isinstance(
            problem, ChannelClosedError
        ):
            return one_line(str(problem), 1000)
        if code < 0:
            known = -code in signal.Signals
            return f"it was killed by {signal.Signals(-code).name if known else -code}"
        last_line = self._tail.decode(errors="replace").strip().rpartition("\n")[2]
        return f"it exited with code {code}" + (
            f" ({one_line(last_line)})" if code and last_line else ""
        )

    async def _async_wait(self, seconds: float) -> bool:
        await asyncio.wait((self._exited,), timeout=seconds)
        return self._exited.done()

    def _signal(self, number: signal.Signals) -> None:
        if self.pid:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)
