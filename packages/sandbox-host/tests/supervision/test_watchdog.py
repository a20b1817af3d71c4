"""Which pings the watchdog sends, and whose fault a silence is."""

import asyncio
from unittest.mock import AsyncMock, Mock

import pytest

from sandbox_host.supervision.processes.stacks import Stacks
from sandbox_host.supervision.watchdog import Watchdog
from sandbox_protocol.messages.lifecycle.watchdog_pb2 import Ping
from sandbox_protocol.processes.pace import TICKS, Pace
from sandbox_testing import eventually


@pytest.mark.parametrize(
    ("stuck", "fault"),
    [(Ping.ROUTE_LOOP, "loop was blocked"), (Ping.ROUTE_EXECUTOR, "was starved")],
)
async def test_one_ping_is_enough_until_it_goes_unanswered(monkeypatch, stuck, fault):
    monkeypatch.setattr(Pace, "async_served", silent_ticks := AsyncMock(return_value=1))
    routes = []

    async def call(ping):
        routes.append(ping.route)
        if len(routes) > 5 and ping.route >= stuck:
            await asyncio.Event().wait()

    process = Mock(
        pace=lambda **_: Pace(None), async_dump_stacks=AsyncMock(return_value=Stacks())
    )
    bridge = Mock(is_stopping=False, hosted={}, channel=Mock(call=call))
    watchdog = Watchdog(bridge, process, 0.01)
    await eventually(lambda: process.kill.called)
    watchdog.stop()

    assert routes[:6] == [Ping.ROUTE_IMPORTS] * 6
    assert fault in watchdog.hang.cause.in_english()
    assert silent_ticks.await_count == TICKS


@pytest.mark.parametrize(("is_awaited", "pings"), [(True, 9), (False, 3)])
async def test_a_child_that_nobody_waits_for_is_pinged_less(
    monkeypatch, is_awaited, pings
):
    bridge = Mock(is_stopping=False, is_awaited=is_awaited, channel=AsyncMock())
    ticks = iter(range(8))

    def until_tick(_):
        bridge.is_stopping = next(ticks, None) is None
        return 0

    monkeypatch.setattr(Watchdog, "_until_tick", until_tick)
    await Watchdog(bridge, Mock(), 30)._task

    assert bridge.channel.call.await_count == pings
