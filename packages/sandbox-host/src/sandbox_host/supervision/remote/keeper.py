"""Main's hold on a keeper on another machine, whose client holds the real one.

A process id from there means nothing here. It is only shown, and never leaves this
module in a field that a local one could be in.
"""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
import math
import socket

from google.protobuf.message import Message

from sandbox_protocol import ChannelClosedError, SandboxError, Transport
from sandbox_protocol.allowance import Allowance
from sandbox_protocol.limits import KIB, STACKS_BYTES
from sandbox_protocol.link.link import Link
from sandbox_protocol.link.pipes import Pipe
from sandbox_protocol.messages.keeper_pb2 import Count, Ended, Launch, Sample, Verdict
from sandbox_protocol.messages.lifecycle.external_pb2 import Measured
from sandbox_protocol.messages.remote import processes_pb2 as pb
from sandbox_protocol.processes.hold import Hold
from sandbox_protocol.processes.pace import deadline

from ...model import limits
from .reports import read_report


async def async_ask[R: Message](
    link: Link, request: Message, result: type[R], seconds: float
) -> R:
    """Call the client. End its link if it is there for so long without answering."""

    async def while_heard(tick: float) -> float:
        return link.is_connected

    try:
        async with deadline(seconds, while_heard) as timeout:
            return await link.channel.call(request, result)
    except TimeoutError:
        if not timeout.expired():
            raise
    link.end(why := "The client does not answer")
    raise ChannelClosedError(why)


class RemoteKeeper(Hold):
    """Its process ends with the link. Until then, all that is asked of it waits."""

    def __init__(self, link: Link, on_leaving: Callable[[], None]) -> None:
        """`on_leaving` hears that the client has been told to stop."""
        super().__init__()
        self.last_frames_seconds = limits.LAST_FRAMES_SECONDS
        self.pid_there: int | None = None
        """The child's id on its own machine."""
        self._link = link
        self._on_leaving = on_leaving
        self._number = 0
        self._pipes: list[Pipe] = []
        self._lifeline: Transport | None = None
        self._socket: socket.socket | None = None
        self._ended = Ended()
        self._allowance = Allowance(limits.REPORTS_PER_SECOND, limits.REPORT_BURST)
        self._resting: asyncio.Task[None] | None = None

    @property
    def output(self) -> str:
        """Return the last that the process printed, once it has ended."""
        return self._ended.output

    @property
    def stacks(self) -> str:
        """Return the stacks that the process has dumped by itself, as it ended."""
        return self._ended.stacks

    async def async_start(self, launch: Launch, stdio: socket.socket | None) -> None:
        """Ask for the process. One that cannot be started ends, and says why."""
        near, far = socket.socketpair()
        self._socket = near.dup()
        self._lifeline = Transport(*[near.detach()] * 2)
        self._lifeline.start(self._on_frame, self._on_lifeline_end)
        self._pipes = [self._link.open(each) for each in (far, stdio) if each]
        self._number = self._pipes[0].number
        channel = self._pipes[1].number if stdio else 0
        self._link.channel.push(
            pb.Start(launch=launch, lifeline=self._number, channel=channel)
        )
        self.has_begun = True

    def _on_frame(self, payload: bytes) -> None:
        report = read_report(payload)
        cost = limits.DISK_REPORT_COST if report.HasField("disk") else 1
        self._pay(cost + len(payload) // KIB)
        match report.WhichOneof("news"):
            case "ended":
                self._ended, self.exit_code = report.ended, report.ended.exit_code
                self._on_exit()
            case "leaving":
                self._on_leaving()
            case "started":
                self.pid_there = report.started.pid
                report.started.ClearField("pid")
                self.on_report(report)
            case _:
                self.on_report(report)

    def _pay(self, cost: int) -> None:
        """Read no further while the reports are beyond their rate."""
        paying = asyncio.create_task(self._allowance.async_wait(cost), eager_start=True)
        if not paying.done() and (lifeline := self._lifeline):
            self._resting = paying
            lifeline.pause()
            paying.add_done_callback(lambda _: lifeline.resume())

    def _on_lifeline_end(self, reason: SandboxError) -> None:
        if not isinstance(reason, ChannelClosedError):
            self._link.end(str(reason))
        self._on_exit()

    def _on_exit(self) -> None:
        if self._lifeline:
            self._lifeline.close()
        if not self.exited.done():
            self.exited.set_result(None)

    def answer(self, verdict: Verdict) -> None:
        """Answer one of the keeper's questions."""
        if self._lifeline:
            self._lifeline.send(verdict.SerializeToString())

    def terminate(self) -> None:
        """Have the child save what it can and end."""
        self._link.channel.push(pb.Terminate(process=self._number))

    def kill(self) -> None:
        """Have the keeper kill the child and all below it."""
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        """Close the pipes, at which the client clears away whatever is left."""
        for each in (self._lifeline, self._socket, *self._pipes):
            if each:
                each.close()
        if self._resting:
            self._resting.cancel()

    def workers(self) -> list[int]:
        """Return none, as none is on this machine."""
        return []

    async def async_look(self, *, of_workers: bool = False) -> Iterable[Sample]:
        """Look at the keeper and the child, or else at the child and all below it."""
        request = pb.TakeSamples(process=self._number, of_workers=of_workers)
        found = await self._async_ask(request, pb.Samples)
        samples = found.samples[: limits.MAX_NAMED_BY_CLIENT]
        # With any other number, a deadline would never come.
        return [each for each in samples if 0 <= each.cpu_seconds < math.ldexp(1, 64)]

    async def async_count(self, *, with_disk: bool) -> Count:
        """Return what is used of each thing that has a limit, but memory."""
        request = pb.TakeCount(process=self._number, with_disk=with_disk)
        return await self._async_ask(request, Count)

    async def async_measure(self) -> Measured:
        """Return the memory and the processor time of the child and all below it."""
        return await self._link.channel.call(pb.Weigh(process=self._number), Measured)

    async def async_dump_stacks(self) -> str:
        """Return the stacks of all threads. A process that is stopped gives none."""
        dump = await self._async_ask(pb.DumpStacks(process=self._number), pb.Dump)
        return dump.text[-STACKS_BYTES:]

    async def _async_ask[R: Message](self, request: Message, result: type[R]) -> R:
        """Return the client's answer, or an empty one if it fails in any way."""
        with suppress(Exception):
            seconds = limits.CLIENT_ANSWER_SECONDS
            return await async_ask(self._link, request, result, seconds)
        return result()
