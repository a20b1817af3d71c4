"""One of the client's commands under a keeper, and what main makes of its reports."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
import logging
import socket

from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.limits import EXIT_SECONDS
from sandbox_protocol.messages.keeper_pb2 import (
    Disk,
    Endpoint,
    Exceeded,
    Launch,
    Policy,
    Question,
    Report,
    Started,
    Verdict,
)
from sandbox_protocol.processes.hold import Hold
from sandbox_protocol.processes.keeper import Keeper
from sandbox_protocol.text import one_line, printable

from ...model import limits
from ...model.const import PACKAGE
from ...util.phrases import Phrase
from ..endings import FAULTS, by_exit, ending
from .disk_quota import cause_of
from .home_template import ROOTS

# The docs give this name, for seeing what a child prints.
_LOGGER = logging.getLogger(f"{PACKAGE}.keeper")


class KeptProcess:
    """Runs under a policy, on whichever machine its keeper is."""

    def __init__(self, policy: Policy, keeper: Hold | None = None) -> None:
        """Prepare a process. Without a keeper it gets one on this machine."""
        self.policy = policy
        self.keeper = keeper or Keeper(ROOTS)
        self.keeper.on_report = self._on_report
        self.started: Started | None = None
        """The confinement in force and a local child's id, once the keeper has told."""
        self.on_new_path: Callable[[str], None] = lambda name: None
        self.on_disk: Callable[[Disk], None] = lambda disk: None
        self.on_question: Callable[[Question], Awaitable[bool]] | None = None
        """Decides on what only a grant can allow. Without it, all that is refused."""
        self.on_contacts: Callable[[Iterable[Endpoint]], None] = lambda endpoints: None
        self._answering: set[asyncio.Task[None]] = set()
        self._loop = asyncio.get_running_loop()
        self._exceeded: Exceeded | None = None
        self._filled: Disk | None = None
        self._allowance = LogAllowance()
        self._own_exit_code: int | None = None

    @property
    def output(self) -> str:
        """Return the last that the process printed, as a passage for the log."""
        text = printable(self.keeper.output)
        return f"\nIts last output:\n{text}".replace("\n", "\n  ") if text else ""

    async def async_spawn(
        self,
        module: str,
        arguments: Sequence[str] = (),
        stdio: socket.socket | None = None,
        python: str = "",
    ) -> None:
        """Start a module of the client's, which takes `stdio` over."""
        launch = Launch(
            policy=self.policy, module=module, arguments=arguments, python=python
        )
        await self.keeper.async_start(launch, stdio)

    def close_addresses(self, addresses: Iterable[str]) -> None:
        """Tell a keeper on another machine which addresses are main's now."""
        self.keeper.answer(Verdict(mains_addresses=addresses))

    def _on_report(self, report: Report) -> None:
        match report.WhichOneof("news"):
            case "started":
                self.started = report.started
            case "exceeded":
                self._exceeded = report.exceeded
            case "disk":
                if report.disk.state == Disk.STATE_FILLED:
                    self._filled = report.disk
                self.on_disk(report.disk)
            case "new_path":
                self.on_new_path(report.new_path)
            case "question":
                task = self._loop.create_task(self._async_answer(report.question))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
            case "contacts":
                self.on_contacts(report.contacts.endpoints)
            case "printed":
                self._on_printed(report.printed)

    async def _async_answer(self, question: Question) -> None:
        verdict = Verdict(id=question.id)
        try:
            if self.on_question and len(self._answering) <= limits.MAX_QUESTIONS:
                verdict.is_allowed = await self.on_question(question)
        except Exception:
            _LOGGER.exception("Cannot answer sandbox %s", self.policy.group)
        self.keeper.answer(verdict)

    def _on_printed(self, data: bytes) -> None:
        if _LOGGER.isEnabledFor(logging.DEBUG) and self._allowance.take(len(data)):
            text = one_line(data.decode(errors="replace"), len(data))
            _LOGGER.debug("Sandbox %s printed: %s", self.policy.group, text)

    async def async_end(self) -> None:
        """Make sure that the process is gone, and free what it used."""
        keeper = self.keeper
        try:
            if keeper.has_begun and await keeper.async_wait(EXIT_SECONDS):
                self._own_exit_code = keeper.exit_code
            await keeper.async_end()
        finally:
            keeper.close()
            for task in self._answering:
                task.cancel()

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
        return one_line(self.keeper.output.rpartition("\n")[2], 1000)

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
