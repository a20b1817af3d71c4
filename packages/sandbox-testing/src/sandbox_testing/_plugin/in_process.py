"""The lane in which the child is a second Home Assistant on the test's loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context
from functools import partial
from pathlib import Path
import sys
import threading
from typing import Any

from homeassistant import core, loader
from homeassistant.config_entries import ConfigEntry
from homeassistant.const import (
    EVENT_HOMEASSISTANT_START,
    EVENT_HOMEASSISTANT_STARTED,
    EVENT_STATE_CHANGED,
)
from homeassistant.core import Event, EventBus, HomeAssistant, State

from sandbox_client.features.reporting.gaps import GapReporter
from sandbox_client.runtime.feature_table import Features
from sandbox_host.features.configuration.configuration_check import async_add_findings
from sandbox_host.features.lifecycle.core import CoreConfigSender
from sandbox_host.ha.checking import open_check
from sandbox_host.ha.entries import open_entries
from sandbox_host.placement.equipment import MachineNeeds
from sandbox_host.session.bridge import SandboxBridge
from sandbox_host.supervision.crashes.crash import Crash
from sandbox_host.supervision.supervisor import Supervisor
from sandbox_protocol import SandboxError
from sandbox_protocol.messages.lifecycle.core_pb2 import Start, Stop
from sandbox_protocol.seams import intercept, rebind
from sandbox_protocol.tables.components import CORE_EVENTS

from . import child, layout, sharing, stepping, wire
from .lane import Lane, lane_of
from .lending import Lender

# A call that is unanswered after this many turns in which nothing else is under way
# waits for the test, or for time to pass.
_QUIET_TURNS = 50
# A child that only writes states for this many turns has a timer that is always due, as
# a frozen clock can cause. `async_block_till_done` waits for no timer.
_TALKING_TURNS = 3
_JOB_SECONDS = 5
_POLL_SECONDS = 0.0005
# A child fires these itself, when a record that it has a copy of changes.
_REPLICATED = frozenset(
    {EVENT_STATE_CHANGED, *(e for e in CORE_EVENTS if e.endswith("_registry_updated"))}
)


def prepare(root: Path) -> None:
    """Have both sides open their seams, on an instance that is thrown away."""

    async def open_seams() -> None:
        hass = HomeAssistant(str(root))
        loader.async_setup(hass)
        open_entries(hass, {})
        open_check(hass, async_add_findings)
        Features(hass, wire.join("", Context())[1], Start(), owns_process=False)
        hass.import_executor.shutdown()

    child.prepare()
    intercept(EventBus, "async_fire", _fire)
    intercept(ConfigEntry, "async_unload", _async_unload)
    for helpers in layout.harness_helpers():
        intercept(helpers, "_async_fire_time_changed", _fire_time_changed)
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(open_seams())
    vars(core._hass).clear()
    # In a real child, integrations are imported after the seams are open.
    packages = (f"{loader.PACKAGE_CUSTOM_COMPONENTS}.", f"{loader.PACKAGE_BUILTIN}.")
    rebind([m for name, m in sys.modules.copy().items() if name.startswith(packages)])


def _fire(
    original: Callable[..., None],
    bus: EventBus,
    event_type: Any,
    event_data: Any = None,
    *args: Any,
    **kwargs: Any,
) -> None:
    """Pass on an event that a test has made up, as there is no change to replicate."""
    if (
        event_type in _REPLICATED
        and isinstance(lane := lane_of(bus._hass), InProcessLane)
        and lane.catch_up
        and lane.lender.is_for_test(sys._getframe(2))
        and not isinstance((event_data or {}).get("new_state"), State)
    ):
        lane.lent.add("event")
        lane.fire_in_child(event_type, event_data)
    original(bus, event_type, event_data, *args, **kwargs)


async def _async_unload(
    original: Callable[..., Awaitable[bool]],
    entry: ConfigEntry,
    hass: HomeAssistant,
    **kwargs: Any,
) -> bool:
    """Unload the sandbox's entries first, when the harness unloads all at once.

    Else they would let go of something like MQTT after it has cleaned up.
    """
    if (lane := lane_of(hass)) and lane.is_ending and entry.domain not in lane.domains:
        await lane.async_drain()
    return await original(entry, hass, **kwargs)


def _fire_time_changed(
    original: Callable[..., None], hass: HomeAssistant, *args: Any, **kwargs: Any
) -> None:
    """Let a test see at once what the timers have done, as it does locally."""
    if isinstance(lane := lane_of(hass), InProcessLane):
        lane.deliver()
        original(hass, *args, **kwargs)
        lane.deliver()
    else:
        original(hass, *args, **kwargs)


class InProcessLane(Lane):
    """Mocks and frozen time reach the child, and its objects can reach the test."""

    def __init__(self, *args: Any) -> None:
        """Join the test's Home Assistant."""
        super().__init__(*args)
        self.guest: child.GuestRuntime | None = None
        self.channels: tuple[wire.WiredChannel, ...] = ()
        self.context = Context()
        """The child's."""
        self.lender = Lender(self)
        sharing.keep_states_real(self.hass)
        self._jobs: set[asyncio.Future[Any]] = set()
        self._gaps: GapReporter | None = None
        self._integration_jobs = 0
        stepping.listeners.append(self._on_line)

    def supervisor_class(self) -> type[Supervisor]:
        """Return a supervisor that starts no process."""
        return _GuestSupervisor

    def on_ready(self, bridge: SandboxBridge) -> None:
        """Pass on what the test does by hand, and watch the executors."""
        super().on_ready(bridge)
        assert self.guest
        assert self.guest.hass
        self._gaps = self.guest.features[GapReporter]
        self.lender.on_child(self.guest.features, self.context)
        sharing.share_mocks(self, self.guest.hass)
        vars(self.guest.hass)["async_block_till_done"] = partial(
            self._block_in_child, self.guest.hass.async_block_till_done
        )
        for event_type in (EVENT_HOMEASSISTANT_START, EVENT_HOMEASSISTANT_STARTED):
            bridge.feature(CoreConfigSender).listen(event_type, self._pass_on)
        loop = self.hass.loop
        vars(loop).setdefault(
            "run_in_executor", partial(self._run_in_executor, loop.run_in_executor)
        )

    def _block_in_child(
        self, original: Callable[..., Any], *args: Any, **kwargs: Any
    ) -> Any:
        """Wait for both sides, for a test that has a lent object's `hass`."""
        is_test = stepping.is_driving(sys._getframe(1))
        return (self.async_block_till_done if is_test else original)(*args, **kwargs)

    def on_change(self) -> None:
        """Have the child follow, in order with the messages."""
        assert self.guest
        self.channels[0].at_peer(self.guest.follow_main)

    def _pass_on(self, event: Event[Any]) -> None:
        self.fire_in_child(event.event_type, None)

    def fire_in_child(self, event_type: Any, data: Any) -> None:
        """Fire an event on the child's bus, in order with the messages."""
        assert self.catch_up
        assert self.guest
        assert self.guest.hass
        self.catch_up.run()
        self.channels[0].at_peer(
            partial(self.guest.hass.bus.async_fire, event_type, data)
        )

    def _run_in_executor(self, original: Callable[..., Any], *args: Any) -> Any:
        if self._gaps and self._gaps.culprit():
            self._integration_jobs += 1
        self._jobs.add(job := original(*args))
        job.add_done_callback(self._jobs.discard)
        return job

    def _on_line(self) -> None:
        # It keeps a message for the rest of the turn, for more subscriptions to join.
        if self.bridge and (mqtt := self.bridge.optional_feature("MqttBridge")):
            mqtt._flush()
        if any(each.is_sending for each in self.channels):
            self.deliver()

    def deliver(self) -> None:
        """Handle the messages that are on their way, for a test that does not await."""
        if self.catch_up:
            self.catch_up.run()
            while sending := [each for each in self.channels if each.is_sending]:
                sending[0].deliver()

    async def async_drain(self) -> None:
        """Wait until the wire is quiet, or the integration gives the executor a job.

        Locally the test would go on there, and it may have a mock to change.
        """
        jobs = self._integration_jobs
        await self._async_until_quiet(
            partial(asyncio.sleep, 0), lambda: self._integration_jobs != jobs
        )

    async def async_settle(self, wait_background_tasks: bool) -> None:
        """Wait for both sides in turn, until neither has given the other more to do."""
        assert self.guest
        guest = self.guest.hass
        assert guest

        async def async_wait() -> bool:
            await guest.async_block_till_done(wait_background_tasks)
            await self._async_await_main(wait_background_tasks)
            return _is_busy(guest)

        await self._async_until_quiet(async_wait)

    async def _async_until_quiet(
        self,
        async_wait: Callable[[], Awaitable[object]],
        is_enough: Callable[[], bool] = bool,
    ) -> None:
        """Wait again and again, until that gives nothing and no message moves."""
        quiet = talking = 0
        while self.catch_up and not self.channels[0].is_closed:
            down, up = self.channels
            self.catch_up.run()
            progress, sent_up = down.progress, up.sent
            if await async_wait() or down.progress != progress or down.is_sending:
                quiet = talking = 0
            elif (up.sent != sent_up or up.is_sending) and talking < _TALKING_TURNS:
                quiet, talking = 0, talking + 1
            elif self._take_from_child():
                quiet = 0
            elif is_enough() or not (down.is_awaiting or up.is_awaiting):
                return
            elif self._jobs and quiet <= _QUIET_TURNS:
                # A job that takes longer is waiting for the test.
                done = await self._async_await_a_job(_JOB_SECONDS)
                quiet = 0 if done else _QUIET_TURNS + 1
            elif (quiet := quiet + 1) > _QUIET_TURNS:
                return

    def _take_from_child(self) -> bool:
        """Handle what the child has sent, and return whether that gave main work."""
        down, up = self.channels
        before = down.progress, {*self.hass._tasks}
        up.deliver()
        return down.is_sending or before != (down.progress, self.hass._tasks)

    async def _async_await_a_job(self, seconds: float) -> bool:
        """Return whether a job ends in time. The loop's clock may be frozen."""
        jobs, pause = {*self._jobs}, threading.Event()
        for _ in range(round(seconds / _POLL_SECONDS)):
            await asyncio.sleep(0)
            if not jobs <= self._jobs:
                return True
            pause.wait(_POLL_SECONDS)
        return False

    def on_test_end(self) -> None:
        """Let work in the background finish while the fixtures' mocks are there.

        Locally it would be cancelled at once. Here the child runs on for as long as
        its entries take to unload.
        """
        super().on_test_end()
        if self._jobs and not self.hass.is_stopping:
            self.hass.loop.run_until_complete(self._async_finish_jobs())

    async def _async_finish_jobs(self) -> None:
        for _ in range(_QUIET_TURNS):
            if not self._jobs or not await self._async_await_a_job(1):
                return
            await self.async_drain()

    def close(self) -> None:
        """Give the loop its own method back."""
        vars(self.hass.loop).pop("run_in_executor", None)
        stepping.listeners.remove(self._on_line)
        self.lender.close()


def _is_busy(hass: HomeAssistant) -> bool:
    current = asyncio.current_task()
    return any(
        each is not current and not core.cancelling(each) for each in hass._tasks
    )


class _GuestSupervisor(Supervisor):
    """Runs the real bridge and the real runtime, with no process and no watchdog."""

    async def _async_run_once(self) -> Crash:
        lane = lane_of(self.hass)
        assert isinstance(lane, InProcessLane)
        folders = [*filter(None, map(lane.placer.find, lane.domains))]
        self._launcher.equipment = MachineNeeds.of_folders(lane.placer, folders)
        context = lane.context = Context()
        channel, far = lane.channels = wire.join(self.group, context)
        guest = lane.guest = child.GuestRuntime(self.group, far, self.hass)
        context.run(guest.enter)
        self._serving = asyncio.create_task(
            _async_serve(guest, far), context=context.copy()
        )
        bridge = self.new_bridge(channel)
        problem: Exception
        try:
            await bridge.async_start()
            lane.on_ready(bridge)
            await self._async_on_ready(bridge)
            problem = await channel.wait_closed()
        except Exception as err:  # noqa: BLE001
            problem = err
        finally:
            self._on_lost()
            await bridge.async_close()
            await self._serving
        if not self.must_end:
            self.hass.loop.call_exception_handler(
                {"message": "The sandbox has crashed", "exception": problem}
            )
        return Crash(str(problem), frozenset(bridge.hosted))

    async def _async_ask_to_stop(self) -> bool:
        if (bridge := self.bridge) is None:
            return False
        bridge.is_stopping = True
        bridge.channel.push(Stop())
        assert self._task
        await asyncio.wait((self._serving,))
        return True


async def _async_serve(guest: child.GuestRuntime, channel: wire.WiredChannel) -> None:
    """Run a child to its end, which a process would take care of by exiting."""
    try:
        await guest.async_run()
    except SandboxError:
        if guest.hass:
            await guest.hass.async_stop(force=True)
    finally:
        channel.close()
