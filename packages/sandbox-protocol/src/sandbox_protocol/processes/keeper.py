"""A keeper on this machine: the process that confines a child and ends with it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
import ctypes
from functools import partial
import os
from pathlib import Path
import signal
import socket
import sys

from .. import limits
from ..messages.keeper_pb2 import Count, Launch, Report, Sample, Started, Verdict
from ..messages.lifecycle.external_pb2 import Measured
from ..wire.transport import Transport
from .environment import (
    child_environment,
    installer_environment,
    uv_config,
    wanted_mechanism,
)
from .hold import SECCOMP, Hold
from .pace import async_sample, deadline, family
from .printout import OutputReader
from .template import Template
from .usage import count, measure

CLIENT_MODULE = "sandbox_client"

# A dump has no end mark. It is whole when nothing is added for this long.
_DUMP_SECONDS = 0.25
_DUMP_WAIT_SECONDS = 3

_PR_SET_DUMPABLE = 4


def _close_memory() -> None:
    """Keep a child of this process's user from its memory and environment in /proc."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, *[ctypes.c_long(0)] * 4)


class _Exit(asyncio.SubprocessProtocol):
    def __init__(self, on_exit: Callable[[], None]) -> None:
        self._on_exit = on_exit

    def process_exited(self) -> None:
        self._on_exit()


class Keeper(Hold):
    """Comes from the template if it may, and otherwise starts cold."""

    def __init__(
        self, roots: Sequence[Path] = (), template: Template | None = None
    ) -> None:
        """`roots` hold the client and the protocol, where those are not installed."""
        super().__init__()
        self.started: Started | None = None
        self._roots = roots
        self._template = template
        self._loop = asyncio.get_running_loop()
        self._resources = ExitStack()
        self._subprocess: asyncio.SubprocessTransport | None = None
        self._lifeline: Transport | None = None
        self._socket: socket.socket | None = None
        self._pid: int | None = None
        self._forked: asyncio.Future[None] | None = None
        self._folders: list[Path] = []
        self._early: list[Verdict] = []
        self._printout = OutputReader(limits.OUTPUT_TAIL_BYTES, self._on_printed)
        # Apart from its output, in which a dump would be lost or cut up.
        self._dumps = OutputReader(limits.STACKS_BYTES)

    @property
    def output(self) -> str:
        """Return the last that the process printed."""
        return self._printout.text

    @property
    def stacks(self) -> str:
        """Return the stacks that the process has dumped by itself."""
        return self._dumps.text

    async def async_start(self, launch: Launch, stdio: socket.socket | None) -> None:
        """Start the process, with this machine's own confinement and environment."""
        with ExitStack() as given:
            number = given.enter_context(stdio).fileno() if stdio else None
            policy, arguments = launch.policy, [*launch.arguments]
            policy.mechanism = wanted_mechanism()
            self._folders = [Path(policy.home), Path(policy.temp)]
            variables = await self._async_variables(launch)
            inherited = []
            printed = self._open(self._printout, given)
            if not launch.module:
                inherited.append(dumps := self._open(self._dumps, given))
                arguments += (f"--name={policy.group}", f"--url={policy.url}")
                arguments.append(f"--stacks={dumps}")
                if await self._async_fork(launch, number, printed, dumps):
                    return
            lifeline, far = self._open_lifeline()
            lifeline.send(policy.SerializeToString())
            inherited.append(line := given.enter_context(far).fileno())
            self._subprocess, _ = await self._loop.subprocess_exec(
                partial(_Exit, self._on_exit),
                launch.python or sys.executable,
                *("-P", "-m", launch.module or CLIENT_MODULE, f"--lifeline={line}"),
                *arguments,
                stdin=asyncio.subprocess.DEVNULL if number is None else number,
                stdout=printed if number is None else number,
                stderr=printed,
                # Not a folder of the child's, from which something could be loaded.
                cwd="/",
                env=variables,
                pass_fds=inherited,
                start_new_session=True,
            )
        self._pid, self.has_begun = self._subprocess.get_pid(), True

    async def _async_variables(self, launch: Launch) -> dict[str, str]:
        if not launch.policy.is_installer:
            return child_environment(self._roots, launch.python)

        def prepare() -> dict[str, str]:
            Path(launch.policy.temp).mkdir(0o700, parents=True)
            launch.policy.read_paths.extend(map(str, filter(None, [uv_config()])))
            return installer_environment(self._roots, launch.python)

        return await asyncio.to_thread(prepare)

    def _open(self, reader: OutputReader, given: ExitStack) -> int:
        given.callback(os.close, writer := reader.open())
        self._resources.callback(reader.close)
        return writer

    def _open_lifeline(self) -> tuple[Transport, socket.socket]:
        near, far = socket.socketpair()
        self._socket = self._resources.enter_context(near.dup())
        self._lifeline = lifeline = Transport(*[near.detach()] * 2)
        self._resources.callback(lifeline.close)
        lifeline.start(self._on_frame, self._on_lifeline_end)
        return lifeline, far

    async def _async_fork(
        self, launch: Launch, stdio: int | None, printed: int, dumps: int
    ) -> bool:
        """Start the client from the template, and return whether that worked."""
        if launch.is_cold or launch.python or not (template := self._template):
            return False
        self._resources.enter_context(template.in_use())
        lifeline, far = self._open_lifeline()
        self._forked = self._loop.create_future()
        with far, ExitStack() as opened:
            if stdio is None:
                opened.callback(os.close, stdio := os.open(os.devnull, os.O_RDONLY))
            is_asked = await template.async_fork((far.fileno(), stdio, printed, dumps))
        if is_asked:
            with suppress(TimeoutError):
                async with deadline(limits.FORK_SECONDS, template.pace().async_served):
                    await asyncio.wait((self._forked,))
        if self._pid is None:
            # A keeper that comes after all gets no policy, and so does nothing.
            lifeline.close()
            self.kill()
            self._forked = None
            if is_asked:
                template.discard()
            return False
        lifeline.send(launch.policy.SerializeToString())
        return True

    def _on_frame(self, payload: bytes) -> None:
        report = Report.FromString(payload)
        match report.WhichOneof("news"):
            case "keeper" if self._forked:
                self._pid, self.has_begun = report.keeper, True
                self._forked.set_result(None)
            case "exit_code":
                self.exit_code = report.exit_code
            case "started":
                self.started = report.started
                if report.started.mechanism == SECCOMP:
                    _close_memory()
                while self._early:
                    self.answer(self._early.pop(0))
                self.on_report(report)
            case _:
                self.on_report(report)

    def _on_printed(self, data: bytes) -> None:
        self.on_report(Report(printed=data[: limits.OUTPUT_TAIL_BYTES]))

    def _on_lifeline_end(self, reason: Exception) -> None:
        """Only the keeper holds the other end, so a forked one has ended."""
        if self._forked and self._pid:
            self._on_exit()
        elif self._forked:
            self._forked.set_result(None)

    def _on_exit(self) -> None:
        """Note the end. A keeper that was itself killed has left its child behind."""
        if self._subprocess and (code := self._subprocess.get_returncode()) is not None:
            self.exit_code = code
        self.exited.set_result(None)
        if self.started:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.started.pid, signal.SIGKILL)

    def answer(self, verdict: Verdict) -> None:
        """Answer one of the keeper's questions."""
        if not self.started:
            # It would be taken for a part of the policy.
            self._early.append(verdict)
        elif self._lifeline:
            self._lifeline.send(verdict.SerializeToString())

    def terminate(self) -> None:
        """Send SIGTERM, which the keeper passes on to the child."""
        self._signal(signal.SIGTERM)

    def _signal(self, number: signal.Signals) -> None:
        if self._pid and not self.exited.done():
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def kill(self) -> None:
        """Have the keeper kill the child and all below it."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        """Kill the keeper itself if it is still there, and free what it used."""
        self._signal(signal.SIGKILL)
        if self._subprocess:
            self._subprocess.close()
        self._resources.close()

    def _pids(self) -> list[int]:
        return [*filter(None, (self._pid, self.started and self.started.pid))]

    def workers(self) -> list[int]:
        """Return the child, or else the keeper, and all below it. This blocks.

        A keeper that has a child only measures it, which is no progress.
        """
        return family(self.started.pid if self.started else self._pid)

    async def async_look(self, *, of_workers: bool = False) -> list[Sample]:
        """Look at the keeper and the child, or else at the workers."""
        return await async_sample(self.workers if of_workers else self._pids)

    async def async_count(self, *, with_disk: bool) -> Count:
        """Return what the workers use of each thing that has a limit, but memory."""
        folders = self._folders if with_disk else ()
        return await asyncio.to_thread(lambda: count(self.workers(), folders))

    async def async_measure(self) -> Measured:
        """Return the memory and the processor time of the child and all below it."""
        if not (self.started and self.started.HasField("base_memory")):
            raise ProcessLookupError("The process is still starting")
        return (await asyncio.to_thread(measure, {"": self.started}))[""]

    async def async_dump_stacks(self) -> str:
        """Return the stacks of all threads. A process that is stopped gives none."""
        self._dumps.clear()
        self._signal(signal.SIGUSR1)
        with suppress(TimeoutError):
            async with deadline(_DUMP_WAIT_SECONDS, self.pace().async_served):
                before = ""
                while not before or before != self._dumps.text:
                    before = self._dumps.text
                    await asyncio.sleep(_DUMP_SECONDS)
        text = self._dumps.text
        self._dumps.clear()
        return text
