"""What counts against a process, and what against the machine."""

import asyncio
from contextlib import contextmanager
import errno
import os
import signal
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import AsyncMock, MagicMock, Mock

from homeassistant.util.timeout import TimeoutManager
import psutil
import pytest

from sandbox_host.features.lifecycle import integrations
from sandbox_host.model.errors import SandboxUnavailableError
from sandbox_host.supervision.crashes import shortages
from sandbox_host.supervision.processes.process import async_await_stop
from sandbox_host.supervision.processes.stacks import Stacks
from sandbox_host.supervision.watchdog import Watchdog
from sandbox_protocol.limits import PATIENCE
from sandbox_protocol.processes import pace
from sandbox_protocol.processes.pace import TICKS, Pace, async_sample, deadline, family
from sandbox_testing import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")

LEAST = 1 / PATIENCE


def following(pids, *more):
    return Pace(lambda: async_sample(pids), *more)


class Kernel:
    """Shows one process that does the same in each tick, and counts the looks."""

    def __init__(self, monkeypatch, status, cpu=0, data=0):
        self.looks = 0
        process = Mock()
        process.status.return_value = status
        process.threads.return_value = [SimpleNamespace(id=1)]
        process.cpu_times = lambda: (self.looks * cpu, 0, 0, 0)
        process.io_counters = lambda: Mock(read_bytes=self.looks * data, write_bytes=0)
        monkeypatch.setattr(pace.psutil, "Process", lambda _: process)

    def pids(self):
        self.looks += 1
        return [1]


@pytest.mark.parametrize(
    ("status", "cpu", "data", "served", "stalled"),
    [
        pytest.param("sleeping", 0, 0, 1, 1, id="asleep"),
        pytest.param("sleeping", 0.005, 0, 1, 1, id="only timers"),
        pytest.param("stopped", 0, 0, 1, 1, id="stopped"),
        pytest.param("running", 1, 0, 1, LEAST, id="spinning"),
        pytest.param("running", 0.25, 0, 1, LEAST, id="sharing a core"),
        pytest.param("sleeping", 0.1, 0, 1, LEAST, id="working at times"),
        pytest.param("sleeping", 0, 4096, 1, LEAST, id="downloading"),
        pytest.param("running", 0.05, 0, 0.25, 0.25 * LEAST, id="starved"),
        pytest.param("running", 0, 0, LEAST, LEAST**2, id="never run"),
        pytest.param("disk-sleep", 0, 0, LEAST, LEAST**2, id="waiting for the disk"),
    ],
)
async def test_what_a_tick_counts_for(monkeypatch, status, cpu, data, served, stalled):
    followed = following(Kernel(monkeypatch, status, cpu, data).pids)

    assert await followed.async_served(1) == pytest.approx(served)
    assert await followed.async_stalled(1) == pytest.approx(stalled)


async def test_a_wait_for_main_does_not_count():
    assert await following(list).async_served(1) == 1
    assert await following(list, lambda: True).async_served(1) == LEAST


@contextmanager
def shell(script):
    with subprocess.Popen(["sh", "-c", script], start_new_session=True) as process:
        try:
            yield process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)


async def test_the_kernel_shows_work_below_a_process_that_sleeps():
    with shell("while :; do :; done & wait") as pid:
        await eventually(lambda: len(family(pid)) == 2)
        await eventually(lambda: psutil.Process(pid).status() == "sleeping")
        alone, together = following(lambda: [pid]), following(lambda: family(pid))
        await alone.async_stalled(1)

        assert await alone.async_stalled(1) == 1
        assert await together.async_stalled(1) <= LEAST
    assert family(None) == []


@pytest.mark.parametrize(("part", "ticks"), [(1, TICKS), (0.125, 8 * TICKS)])
async def test_a_deadline_comes_when_its_ticks_add_up(part, ticks):
    count = AsyncMock(return_value=part)

    with pytest.raises(TimeoutError):
        async with deadline(0.01, count):
            await asyncio.Event().wait()

    assert count.await_count == ticks


@pytest.mark.parametrize(
    ("status", "cpu", "ticks"),
    [
        ("sleeping", 0, TICKS),
        ("running", 1, TICKS),
        ("disk-sleep", 0, TICKS * PATIENCE),
    ],
)
async def test_the_watchdog_is_patient_only_with_the_machine(
    monkeypatch, status, cpu, ticks
):
    kernel = Kernel(monkeypatch, status, cpu)
    process = Mock(
        pace=lambda **_: following(kernel.pids),
        async_dump_stacks=AsyncMock(return_value=Stacks()),
    )
    bridge = Mock(is_stopping=False, hosted={})
    bridge.channel.call = lambda _: asyncio.Event().wait()

    watchdog = Watchdog(bridge, process, 0.01)
    await eventually(lambda: process.kill.called)
    watchdog.stop()

    assert "its event loop was blocked" in watchdog.hang.cause.in_english()
    assert kernel.looks == ticks


@pytest.mark.parametrize("is_writing", [True, False])
async def test_a_stop_lasts_while_main_writes_its_stores(monkeypatch, is_writing):
    monkeypatch.setattr("sandbox_host.model.limits.STOP_PATIENCE", 10_000)
    ended = asyncio.Future()
    looks = iter(range(3 * TICKS))

    def pids():
        if next(looks, None) is None:
            ended.get_loop().call_soon_threadsafe(ended.cancel)
        return []

    followed = following(pids, lambda: is_writing)

    assert await async_await_stop(followed, ended, 0.01) is is_writing


def loader():
    """Return the feature that sets integrations up, and what ends their loading."""
    context = Mock(peer=Mock(is_stopping=False, is_closed=False))
    context.peer.async_ask = AsyncMock(return_value=True)
    context.hass.timeout, context.hass.config.components = TimeoutManager(), set()
    feature, loaded = integrations.IntegrationBridge(context), asyncio.Event()
    feature._searches = MagicMock()
    feature.register()
    feature.async_describe = lambda _: loaded.wait()
    return feature, loaded


async def test_loading_does_not_count_towards_the_time_for_a_set_up():
    feature, loaded = loader()
    asyncio.get_running_loop().call_later(1.5, loaded.set)

    async with feature.hass.timeout.async_timeout(1, "slow"):
        assert await feature.async_set_up(Mock(domain="slow"))


async def test_loading_that_holds_up_the_home_goes_on_alone(monkeypatch):
    monkeypatch.setattr(integrations, "LOAD_SECONDS", 0)
    feature, loaded = loader()
    resume = feature.group.set_up_again

    for _ in ("the integration", "its entry"):
        with pytest.raises(SandboxUnavailableError, match="slow is still loading"):
            await feature.async_set_up(Mock(domain="slow"))
        feature.hass.config.components.add("slow")
    assert not resume.called
    loaded.set()

    await eventually(lambda: resume.called)
    assert await feature.async_set_up(Mock(domain="slow"))


@pytest.mark.parametrize(
    ("failure", "key"),
    [
        (f"its folders cannot be made ({OSError(errno.ENOSPC, 'Full')})", "no_space"),
        (str(OSError(errno.EROFS, "Read-only")), "no_disk"),
        (str(OSError(errno.EMFILE, "Too many")), "no_processes"),
        ("can't start new thread", "no_processes"),
        ("it exited with code 1 (MemoryError)", "no_memory"),
        (str(OSError(errno.EACCES, "Denied")), None),
        ("it used memory that was not its own (SIGSEGV)", None),
    ],
)
def test_what_is_a_shortage(failure, key):
    assert getattr(shortages.shortage_in(failure), "key", None) == key


@pytest.mark.parametrize(("kills", "key"), [((3, 4), "no_memory"), ((3, 3), None)])
def test_a_start_that_is_killed_lacked_memory_if_the_kernel_says_so(
    monkeypatch, kills, key
):
    monkeypatch.setattr(shortages, "ir", Mock())
    monkeypatch.setattr(shortages, "_kills_for_memory", Mock(side_effect=kills))
    watch = shortages.ShortageWatch(Mock(), "yard")
    watch.note_start()

    assert getattr(watch.async_examine("it was ended (SIGKILL)"), "key", None) == key
