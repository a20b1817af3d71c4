"""Main's hold on a keeper: the process that confines a child and ends with it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
import ctypes
from functools import cached_property, partial
import logging
import os
import signal
import socket
import sys
from typing import BinaryIO

from sandbox_protocol import Transport
from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.messages.keeper_pb2 import (
    Disk,
    Endpoint,
    Exceeded,
    Policy,
    Question,
    Report,
    Started,
    Verdict,
)
from sandbox_protocol.text import one_line, printable

from ...model import limits
from ...model.const import PACKAGE
from ...util.phrases import Phrase
from ..endings import FAULTS, by_exit, ending
from .disk_quota import cause_of
from .levels import SECCOMP
from .pace import Count, Pace, deadline, family
from .printout import OutputReader
from .template import Template

# The docs give this name, for seeing what a child prints.
_LOGGER = logging.getLogger(f"{PACKAGE}.keeper")

# How long an exit may take to show after the channel has closed.
EXIT_SECONDS = 1

_PR_SET_DUMPABLE = 4


def _close_memory() -> None:
    """Keep a child of main's own user from main's memory and environment in /proc."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, *[ctypes.c_long(0)] * 4)


class KeptProcess(asyncio.SubprocessProtocol):
    """One of the client's commands, run under a policy."""

    def __init__(self, policy: Policy, python: str | None = None) -> None:
        """Prepare a process of main's interpreter, or of another."""
        self.policy = policy
        self._python = python
        self.started: Started | None = None
        """The child's id and the confinement in force, once the keeper has told."""
        self.on_new_path: Callable[[str], None] = lambda name: None
        self.on_disk: Callable[[Disk], None] = lambda disk: None
        self.on_question: Callable[[Question], Awaitable[bool]] | None = None
        """Decides on what only a grant can allow. Without it, all that is refused."""
        self.on_contacts: Callable[[Iterable[Endpoint]], None] = lambda endpoints: None
        self._answering: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()
        self._exited = self._loop.create_future()
        self._resources = ExitStack()
        self._subprocess: asyncio.SubprocessTransport | None = None
        self._lifeline: socket.socket | None = None
        self._keeper: int | None = None
        # What a keeper that is killed has no time to say.
        self._exit_code = -signal.SIGKILL.value
        self._forked: asyncio.Future[None] | None = None
        self._exceeded: Exceeded | None = None
        self._filled: Disk | None = None
        self._printout = OutputReader(limits.OUTPUT_TAIL_BYTES, self._on_printed)
        self._allowance = LogAllowance()
        self._own_exit_code: int | None = None

    @property
    def output(self) -> str:
        """Return the last that the process printed, as a passage for the log."""
        text = printable(self._printout.text)
        return f"\nIts last output:\n{text}".replace("\n", "\n  ") if text else ""

    def _open_lifeline(self) -> tuple[Transport, socket.socket]:
        near, far = socket.socketpair()
        self._lifeline = self._resources.enter_context(near.dup())
        lifeline = Transport(*[near.detach()] * 2)
        self._resources.callback(lifeline.close)
        lifeline.start(partial(self._on_report, lifeline), self._on_lifeline_end)
        return lifeline, far

    @cached_property
    def _printed(self) -> BinaryIO:
        self._resources.callback(self._printout.close)
        return self._resources.enter_context(os.fdopen(self._printout.open(), "wb"))

    async def async_spawn(
        self,
        module: str,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        stdio: int | None = None,
        inherited: Sequence[int] = (),
    ) -> None:
        """Start a module of the client's, with `stdio` as its input and output."""
        lifeline, far = self._open_lifeline()
        lifeline.send(self.policy.SerializeToString())
        with far, self._printed as printed:
            self._subprocess, _ = await self._loop.subprocess_exec(
                lambda: self,
                self._python or sys.executable,
                *("-P", "-m", module, f"--lifeline={far.fileno()}"),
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
        self._keeper = self._subprocess.get_pid()

    async def async_fork(
        self, template: Template, stdio: int | None, dumps: int
    ) -> bool:
        """Start the client from the template, and return whether that worked."""
        self._resources.enter_context(template.in_use())
        lifeline, far = self._open_lifeline()
        self._forked = self._loop.create_future()
        with far, ExitStack() as opened:
            if stdio is None:
                opened.callback(os.close, stdio := os.open(os.devnull, os.O_RDONLY))
            given = (far.fileno(), stdio, self._printed.fileno(), dumps)
            is_asked = await template.async_fork(given)
        if is_asked:
            with suppress(TimeoutError):
                async with deadline(limits.FORK_SECONDS, template.pace().async_served):
                    await asyncio.wait((self._forked,))
        if self._keeper is None:
            # A keeper that comes after all gets no policy, and so does nothing.
            lifeline.close()
            self.kill()
            self._forked = None
            if is_asked:
                template.discard()
            return False
        self._printed.close()
        lifeline.send(self.policy.SerializeToString())
        return True

    def _on_report(self, lifeline: Transport, payload: bytes) -> None:
        report = Report.FromString(payload)
        match report.WhichOneof("news"):
            case "started":
                self.started = report.started
                if report.started.mechanism == SECCOMP:
                    _close_memory()
            case "exceeded":
                self._exceeded = report.exceeded
            case "disk":
                if report.disk.state == Disk.STATE_FILLED:
                    self._filled = report.disk
                self.on_disk(report.disk)
            case "new_path":
                self.on_new_path(report.new_path)
            case "keeper" if self._forked:
                self._keeper = report.keeper
                self._forked.set_result(None)
            case "exit_code":
                self._exit_code = report.exit_code
            case "question":
                task = self._loop.create_task(
                    self._async_answer(lifeline, report.question)
                )
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
            case "contacts":
                self.on_contacts(report.contacts.endpoints)

    async def _async_answer(self, lifeline: Transport, question: Question) -> None:
        verdict = Verdict(id=question.id)
        try:
            if self.on_question and len(self._answering) <= limits.MAX_QUESTIONS:
                verdict.is_allowed = await self.on_question(question)
        except Exception:
            _LOGGER.exception("Cannot answer sandbox %s", self.policy.group)
        lifeline.send(verdict.SerializeToString())

    def _on_lifeline_end(self, reason: Exception) -> None:
        """Only the keeper holds the other end, so a forked one has ended."""
        if self._forked and self._keeper:
            self.process_exited()
        elif self._forked:
            self._forked.set_result(None)

    def _on_printed(self, data: bytes) -> None:
        data = data[: limits.OUTPUT_TAIL_BYTES]
        if _LOGGER.isEnabledFor(logging.DEBUG) and self._allowance.take(len(data)):
            text = one_line(data.decode(errors="replace"), len(data))
            _LOGGER.debug("Sandbox %s printed: %s", self.policy.group, text)

    def process_exited(self) -> None:
        """Note the end. A keeper that was itself killed has left its child behind."""
        if self._subprocess and (code := self._subprocess.get_returncode()) is not None:
            self._exit_code = code
        self._exited.set_result(None)
        if self.started:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.started.pid, signal.SIGKILL)

    def send_signal(self, number: signal.Signals) -> None:
        """Signal the keeper, which passes SIGTERM and SIGUSR1 on to the child."""
        if self._keeper and not self._exited.done():
            with suppress(ProcessLookupError):
                os.kill(self._keeper, number)

    def kill(self) -> None:
        """Have the keeper kill the child and all below it."""
        if self._lifeline:
            with suppress(OSError):
                self._lifeline.shutdown(socket.SHUT_WR)

    def pids(self) -> list[int]:
        """Return the keeper and the child, as far as they are there yet."""
        return [*filter(None, (self._keeper, self.started and self.started.pid))]

    def workers(self) -> list[int]:
        """Return the newest of the two and all below it. This blocks.

        A keeper that has a child only measures it, which is no progress.
        """
        return family(self.started.pid if self.started else self._keeper)

    async def async_wait(self, seconds: float, count: Count | None = None) -> bool:
        """Return whether the process ends within this time, not counting starvation."""
        with suppress(TimeoutError):
            async with deadline(seconds, count or Pace(self.pids).async_served):
                await asyncio.shield(self._exited)
        return self._exited.done()

    async def async_end(self) -> None:
        """Make sure that the process is gone, and free what it used."""
        try:
            if self._keeper:
                if await self.async_wait(EXIT_SECONDS):
                    self._own_exit_code = self._exit_code
                else:
                    self.kill()
                    await self.async_wait(limits.TERMINATE_SECONDS)
        finally:
            self.send_signal(signal.SIGKILL)
            if self._subprocess:
                self._subprocess.close()
            for task in self._answering:
                task.cancel()
            self._resources.close()

    @property
    def succeeded(self) -> bool:
        """Return whether the process has ended by itself, and well."""
        return self._own_exit_code == 0

    @property
    def ended_itself(self) -> bool:
        """Return whether one of its own threads ended it, by a fault or an exit."""
        code = self._own_exit_code
        is_own = code is not None and (code >= 0 or -code in FAULTS)
        return is_own and self._exceeded is None

    @property
    def last_line(self) -> str:
        """Return the last line that the process printed."""
        return one_line(self._printout.text.rpartition("\n")[2], 1000)

    @property
    def excess(self) -> Phrase | None:
        """Return which limit the process was killed for, if any."""
        if self._filled:
            return cause_of(self._filled, self.policy)
        if (exceeded := self._exceeded) is None:
            return None
        limit = getattr(self.policy.limits, exceeded.resource)
        return ending(f"over_{exceeded.resource}", used=exceeded.used, limit=limit)

    @property
    def exit(self) -> Phrase | None:
        """Return how the process ended, if it did so by itself."""
        code = self._own_exit_code
        return None if code is None else by_exit(code, self.last_line)
