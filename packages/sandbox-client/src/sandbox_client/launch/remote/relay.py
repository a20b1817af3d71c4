"""Joins one keeper on this machine to main's hold on it."""

import asyncio
from contextlib import suppress
from pathlib import Path
import socket

from sandbox_protocol.allowance import LogAllowance
from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.limits import READ_BYTES
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.keeper_pb2 import Ended, Report, Verdict
from sandbox_protocol.messages.remote.processes_pb2 import Start
from sandbox_protocol.processes.keeper import Keeper
from sandbox_protocol.wire.framing import FrameReader, frame


class Relay:
    """Passes reports up and verdicts down. The child's channel crosses unread.

    Its last output and stacks go in the report of its end, so neither comes late.
    """

    def __init__(self, link: Link, request: Start, keeper: Keeper) -> None:
        """Take the pipes that main has named, and start the process."""
        self.keeper = keeper
        keeper.on_report = self._send
        self._launch = request.launch
        self._printing = LogAllowance()
        self._writer: asyncio.StreamWriter | None = None
        self._is_leaving = False
        lifeline, far = socket.socketpair()
        link.accept(request.lifeline, far)
        self._stdio = self._carried = None
        if request.channel:
            self._stdio, self._carried = socket.socketpair()
            link.accept(request.channel, self._carried)
        self.task = asyncio.create_task(self._async_run(lifeline))
        """It ends when the process is gone."""

    def say_leaving(self) -> None:
        """Tell main that the client has been told to stop."""
        self._is_leaving = True
        self._send(Report(leaving=True))

    def _send(self, report: Report) -> None:
        if report.printed and not self._printing.take(len(report.printed)):
            return
        if self._writer and not self._writer.is_closing():
            self._writer.write(frame(report.SerializeToString()))

    async def _async_run(self, lifeline: socket.socket) -> None:
        reader, self._writer = await asyncio.open_connection(sock=lifeline)
        keeper, policy = self.keeper, self._launch.policy
        ended = Ended(exit_code=1)
        try:
            if self._is_leaving:
                self.say_leaving()
            else:
                await self._async_keep(reader)
                ended = Ended(
                    exit_code=keeper.exit_code,
                    output=keeper.output,
                    stacks=keeper.stacks,
                )
        except (OSError, RuntimeError, ValueError) as err:
            ended.output = str(err).encode(errors="replace").decode()
        finally:
            self._end_channel()
            self._send(Report(ended=ended))
            self._writer.close()
        if policy.is_installer:
            await asyncio.to_thread(remove_tree, Path(policy.temp))

    async def _async_keep(self, lifeline: asyncio.StreamReader) -> None:
        """Run the process until it ends, or main lets go of it."""
        keeper = self.keeper
        try:
            await keeper.async_start(self._launch, self._stdio)
            listening = asyncio.create_task(self._async_listen(lifeline))
            await asyncio.wait(
                (listening, keeper.exited), return_when=asyncio.FIRST_COMPLETED
            )
            listening.cancel()
        finally:
            await keeper.async_end()

    async def _async_listen(self, lifeline: asyncio.StreamReader) -> None:
        frames = FrameReader()
        with suppress(OSError):
            while data := await lifeline.read(READ_BYTES):
                for payload in frames.feed(data):
                    self.keeper.answer(Verdict.FromString(payload))

    def _end_channel(self) -> None:
        """End it behind its last frame, even if something was left that holds it."""
        if self._stdio and self._carried:
            self._stdio.close()
            with suppress(OSError):
                self._carried.shutdown(socket.SHUT_RD)
