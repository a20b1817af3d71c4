"""Main believes a keeper on another machine no more than it believes a child."""

import asyncio
from contextlib import asynccontextmanager, suppress
import math
import os
from random import Random
import socket
from unittest.mock import AsyncMock, Mock

import psutil
import pytest

from sandbox_host.model import limits
from sandbox_host.supervision.processes.keeper import KeptProcess
from sandbox_host.supervision.remote.keeper import RemoteKeeper
from sandbox_host.supervision.remote.reports import read_report
from sandbox_protocol import ProtocolError
from sandbox_protocol.link.link import Link
from sandbox_protocol.messages.keeper_pb2 import Policy, Report, Sample
from sandbox_protocol.messages.remote import processes_pb2 as pb
from sandbox_protocol.wire.framing import frame
from sandbox_testing import eventually

PLACE = {"address": "10.0.0.1", "port": 80, "zone": "home_network"}
SOUND = [
    Report(started={"pid": 1, "mechanism": "landlock", "reason": "why"}),
    Report(exceeded={"resource": "memory", "used": 1}),
    Report(question={"id": 1, "connect": PLACE}),
    Report(contacts={"endpoints": [PLACE]}),
    Report(disk={"state": 1, "used": 1}),
    Report(ended={"exit_code": -11, "output": "last", "stacks": "stacks"}),
    Report(new_path="/dev/ttyUSB0"),
    Report(leaving=True),
]


class End:
    """One end of a connection in memory."""

    def __init__(self, inbox, outbox):
        self.heard, self._inbox, self.async_send = 0, inbox, outbox.put

    async def async_receive(self):
        payload = await self._inbox.get()
        self.heard += 1
        return payload


@asynccontextmanager
async def far_process():
    """Give a process, its link, the client's link, and what sends a report."""
    main, client, up, down = Link("it"), Link("main"), asyncio.Queue(), asyncio.Queue()
    near, far = socket.socketpair()
    near.setblocking(False)
    client.channel.on_push(pb.Start, lambda start: client.accept(start.lifeline, far))
    tasks = []
    for link, end in ((main, End(up, down)), (client, End(down, up))):
        link.channel.start()
        tasks.append(asyncio.create_task(link.async_carry(end)))
    process = KeptProcess(Policy(), RemoteKeeper(main, Mock()))
    await process.async_spawn("")

    async def send(report, times=1):
        data = frame(report.SerializeToString()) * times
        await asyncio.get_running_loop().sock_sendall(near, data)

    with near:
        try:
            yield process, main, client, send
        finally:
            main.end("The test is over")
            process.keeper.close()
            await asyncio.wait(tasks)


async def test_a_process_id_from_there_is_never_used_here(monkeypatch):
    async with far_process() as (process, _, _, send):
        for module, name in ((os, "kill"), (os, "killpg"), (psutil, "Process")):
            monkeypatch.setattr(module, name, Mock(side_effect=pytest.fail))
        await send(Report(started={"pid": 4321, "mechanism": "none"}))
        await eventually(lambda: process.started)
        keeper = process.keeper

        assert (process.started.pid, keeper.pid_there) == (0, 4321)
        assert keeper.workers() == []
        assert await keeper.pace(of_workers=True).async_served(1) == 1
        keeper.terminate()
        keeper.kill()
        await send(Report(ended={"exit_code": 3, "output": "\x1b[2Jbye"}))
        await keeper.exited
        await process.async_end()
        assert process.exit.in_english() == "it exited with code 3 (\\x1b[2Jbye)"


@pytest.mark.parametrize(
    "report",
    [
        Report(),
        Report(keeper=1),
        Report(started={"mechanism": "external"}),
        Report(exceeded={"resource": "__class__"}),
        Report(question={"ping": True}),
        Report(question={"id": 1, "listen": 2**16}),
        Report(question={"id": 1, "connect": PLACE | {"address": "<b>"}}),
        Report(contacts={"endpoints": [PLACE | {"zone": "moon"}]}),
        Report(disk={"state": 9}),
        Report(printed=bytes(limits.MAX_REPORT_BYTES)),
    ],
    ids=lambda report: report.WhichOneof("news"),
)
async def test_a_report_that_no_keeper_sends_ends_the_link(report):
    async with far_process() as (process, link, _, send):
        await send(report)
        assert "Garbled report" in str(await link.async_wait_ended())
        assert process.keeper.exited.done()


def test_a_damaged_report_is_refused_or_fit_to_show():
    random = Random(21)
    for report in SOUND:
        payload = report.SerializeToString()
        assert read_report(payload) == report
        for _ in range(300):
            damaged = bytearray(payload)
            damaged[random.randrange(len(damaged))] = random.randrange(256)
            with suppress(ProtocolError):
                read = read_report(bytes(damaged))
                assert not {*"\0\n\r\x1b"} & {*read.new_path, *read.started.reason}


async def test_a_flood_of_reports_waits(monkeypatch):
    monkeypatch.setattr(limits, "REPORT_BURST", 5)
    monkeypatch.setattr(limits, "REPORTS_PER_SECOND", 0.001)
    async with far_process() as (process, _, _, send):
        process.on_new_path = heard = Mock()
        await send(Report(new_path="x"), 100)
        await eventually(lambda: heard.call_count > 5)
        await process.keeper.async_look()

        assert heard.call_count == 6


async def test_reports_about_the_disk_cannot_flood_the_log(monkeypatch):
    monkeypatch.setattr(limits, "REPORTS_PER_SECOND", 0.001)
    async with far_process() as (process, _, _, send):
        process.on_disk = heard = Mock()
        await send(Report(disk={"state": 1}), 100)
        await eventually(lambda: heard.called)
        await process.keeper.async_look()

        assert heard.call_count < 10


async def test_no_answer_keeps_a_deadline_from_coming(monkeypatch):
    async with far_process() as (process, link, client, _):
        samples = [Sample(pid=1, cpu_seconds=math.nan, is_waiting=True)]
        answer = AsyncMock(return_value=pb.Samples(samples=samples))
        client.channel.on_call(pb.TakeSamples, answer)
        assert not await process.keeper.async_wait(0.01)

        monkeypatch.setattr(limits, "CLIENT_ANSWER_SECONDS", 0.01)
        client.channel.on_call(pb.TakeSamples, lambda _: asyncio.Event().wait())
        await process.keeper.async_wait(0.01)
        assert "does not answer" in str(link.reason)
