"""What can be done with a keeper, on whichever machine it runs."""

from abc import ABC, abstractmethod
import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
import signal
import socket

from .. import limits
from ..messages.keeper_pb2 import Count, Launch, Report, Sample, Verdict
from .pace import Pace, Weight, deadline

SECCOMP = "seccomp"
"""The mechanism of a process that has the filter, and sees all of the files."""


class Hold(ABC):
    """The hold on one keeper, from its start to its end."""

    def __init__(self) -> None:
        """Start with no process."""
        self.on_report: Callable[[Report], None] = lambda report: None
        self.has_begun = False
        """Whether there is a process, or has been one."""
        self.exited = asyncio.Future[None]()
        # What a keeper that is killed has no time to say.
        self.exit_code: int = -signal.SIGKILL.value
        self.last_frames_seconds: float = limits.EXIT_SECONDS
        """How long after the exit all that the child has sent is sure to be read."""

    @property
    @abstractmethod
    def output(self) -> str:
        """Return the last that the process printed. It is not fit to show as it is."""

    @property
    @abstractmethod
    def stacks(self) -> str:
        """Return the stacks that the process has dumped by itself, as it ended."""

    @abstractmethod
    async def async_start(self, launch: Launch, stdio: socket.socket | None) -> None:
        """Start the process, and take over the socket that is its input and output."""

    @abstractmethod
    def answer(self, verdict: Verdict) -> None:
        """Answer one of the keeper's questions."""

    @abstractmethod
    def terminate(self) -> None:
        """Have the child save what it can and end."""

    @abstractmethod
    def kill(self) -> None:
        """Have the keeper kill the child and all below it."""

    @abstractmethod
    def close(self) -> None:
        """Free all that was used. Nothing is left running."""

    @abstractmethod
    def workers(self) -> list[int]:
        """Return the child and all below it, if on this machine. This blocks."""

    @abstractmethod
    async def async_look(self, *, of_workers: bool = False) -> Iterable[Sample]:
        """Look at the keeper and the child, or else at the child and all below it."""

    @abstractmethod
    async def async_count(self, *, with_disk: bool) -> Count:
        """Return what is used of each thing that has a limit, but memory."""

    @abstractmethod
    async def async_dump_stacks(self) -> str:
        """Return the stacks of all threads. A process that is stopped gives none."""

    def pace(
        self, waits_for_main: Callable[[], bool] = bool, *, of_workers: bool = False
    ) -> Pace:
        """Return what follows the processes through one wait."""
        return Pace(partial(self.async_look, of_workers=of_workers), waits_for_main)

    async def async_wait(self, seconds: float, count: Weight | None = None) -> bool:
        """Return whether the process ends within this time, not counting starvation."""
        with suppress(TimeoutError):
            async with deadline(seconds, count or self.pace().async_served):
                await asyncio.shield(self.exited)
        return self.exited.done()

    async def async_end(self) -> None:
        """Make sure that the process is gone, and free what it used."""
        try:
            if self.has_begun and not self.exited.done():
                self.kill()
                await self.async_wait(limits.KILL_SECONDS)
        finally:
            self.close()
