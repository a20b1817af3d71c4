"""Main's hold on a keeper: the process that confines a child and ends with it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
import logging
import os
import signal
import socket
import sys

from sandbox_protocol import Transport
from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.messages.keeper_pb2 import Exceeded, Policy, Report, Started
from sandbox_protocol.text import one_line, printable

from . import limits
from .printout import Printout

_LOGGER = logging.getLogger(__name__)

_UNITS = {
    "memory": "MiB of memory",
    "files": "open files and sockets",
    "threads": "threads",
    "processes": "processes",
}

# How long an exit may take to show after the channel has closed.
EXIT_SECONDS = 1


class KeptProcess(asyncio.SubprocessProtocol):
    """One of the client's commands, run under a policy."""

    def __init__(self, policy: Policy) -> None:
        """Prepare a process that has not been started."""
        self.policy = policy
        self.started: Started | None = None
        """The child's id and the confinement in force, once the keeper has told."""
        self.on_new_path: Callable[[str], None] = lambda name: None
        self._loop = asyncio.get_running_loop()
        self._exited = self._loop.create_future()
        self._resources = ExitStack()
        self._subprocess: asyncio.SubprocessTransport | None = None
        self._lifeline: Transport | None = None
        self._exceeded: Exceeded | None = None
        self._printout = Printout(limits.OUTPUT_TAIL_BYTES, self._on_printed)
        self._allowance = LogAllowance()
        self._own_exit_code: int | None = None

    @property
    def output(self) -> str:
        """Return the last that the process printed, as a passage for the log."""
        text = printable(self._printout.text)
        return f"\nIts last output:\n{text}".replace("\n", "\n  ") if text else ""

    async def async_spawn(
        self,
        module: str,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        stdio: int | None = None,
        inherited: Sequence[int] = (),
    ) -> None:
        """Start a module of the client's, with `stdio` as its input and output."""
        near, far = socket.socketpair()
        self._lifeline = lifeline = Transport(*[near.detach()] * 2)
        self._resources.callback(lifeline.close)
        lifeline.start(self._on_report, lambda reason: None)
        lifeline.send(self.policy.SerializeToString())
        printed = self._printout.open()
        self._resources.callback(self._printout.close)
        with far, os.fdopen(printed, "wb"):
            self._subprocess, _ = await self._loop.subprocess_exec(
                lambda: self,
                *(sys.executable, "-P", "-m", module, f"--lifeline={far.fileno()}"),
                *arguments,
                stdin=asyncio.subprocess.DEVNULL if stdio is None else stdio,
                stdout=printed if stdio is None else stdio,
                stderr=printed,
                # Not a folder of the child's, from which something could be loaded.
                cwd="/",
                env=environment,
                pass_fds=(far.fileno(), *inherited),
                start_new_session=True,
            )

    def _on_report(self, payload: bytes) -> None:
        report = Report.FromString(payload)
        match report.WhichOneof("news"):
            case "started":
                self.started = report.started
            case "exceeded":
                self._exceeded = report.exceeded
            case "new_path":
                self.on_new_path(report.new_path)

    def _on_printed(self, data: bytes) -> None:
        data = data[: limits.OUTPUT_TAIL_BYTES]
        if _LOGGER.isEnabledFor(logging.DEBUG) and self._allowance.take(len(data)):
            text = one_line(data.decode(errors="replace"), len(data))
            _LOGGER.debug("Sandbox %s printed: %s", self.policy.group, text)

    def process_exited(self) -> None:
        """Note the end. A keeper that was itself killed has left its child behind."""
        self._exited.set_result(None)
        if self.started:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.started.pid, signal.SIGKILL)

    def send_signal(self, number: signal.Signals) -> None:
        """Send SIGTERM or SIGUSR1, which the keeper passes on to the child."""
        if self._subprocess and not self._exited.done():
            with suppress(ProcessLookupError):
                os.kill(self._subprocess.get_pid(), number)

    def kill(self) -> None:
        """Have the keeper kill the child and all below it."""
        if self._lifeline:
            self._lifeline.close()

    async def async_wait(self, seconds: float) -> bool:
        """Return whether the process ends within this time."""
        await asyncio.wait((self._exited,), timeout=seconds)
        return self._exited.done()

    async def async_end(self) -> None:
        """Make sure that the process is gone, and free what it used."""
        try:
            if self._subprocess:
                if await self.async_wait(EXIT_SECONDS):
                    self._own_exit_code = self._subprocess.get_returncode()
                else:
                    self.kill()
                    await self.async_wait(limits.TERMINATE_SECONDS)
        finally:
            if self._subprocess:
                self._subprocess.close()
            self._resources.close()

    @property
    def succeeded(self) -> bool:
        """Return whether the process has ended by itself, and well."""
        return self._own_exit_code == 0

    @property
    def last_line(self) -> str:
        """Return the last line that the process printed."""
        return one_line(self._printout.text.rpartition("\n")[2], 1000)

    @property
    def excess(self) -> str | None:
        """Return which limit the process was killed for, if any."""
        if (exceeded := self._exceeded) is None:
            return None
        name = exceeded.resource
        return (
            f"it had {exceeded.used} {_UNITS[name]}, and its limit ({name}) is"
            f" {getattr(self.policy.limits, name)}"
        )

    @property
    def exit(self) -> str | None:
        """Return how the process ended, if it did so by itself."""
        if (code := self._own_exit_code) is None:
            return None
        if code < 0:
            known = -code in signal.Signals
            return f"it was killed by {signal.Signals(-code).name if known else -code}"
        return f"it exited with code {code}" + (
            f" ({self.last_line})" if code and self.last_line else ""
        )
