"""A remote sandbox on a network that fails, between real network namespaces."""

import asyncio
from contextlib import asynccontextmanager
from datetime import datetime
import time

import psutil
from tests.conftest import LAMP
from tests.support.far_away import PATIENCE
from tests.support.nginx import BEHIND_NGINX, Nginx

from sandbox_host.model.limits import GRACE_SECONDS
from sandbox_protocol.limits import BEAT_SECONDS, RESUME_BEATS, SILENT_BEATS
from sandbox_testing import eventually

COUNTER = "sensor.boiler_room_hub_outlet_price"
DAY = 24 * 60 * 60
READS_THE_CLOCK = "sandbox: {groups: {gadget: {read_paths: [/etc/faketimerc]}}}"
# A dead connection is noticed in two seconds, and no cut is a long one.
QUICK = {"BEAT_SECONDS": 0.4, "RESUME_BEATS": 1000, "DIAL_SECONDS": 4}


async def until_group_is(kit, home, *states):
    async def has_state():
        return (await kit.group(home, "gadget"))["state"] in states

    await eventually(has_state, PATIENCE)


@asynccontextmanager
async def unnoticed(kit, home):
    """Check that one process serves throughout, and that all crosses once, in order.

    The integration counts on a sensor. This gives a function that makes more calls,
    and returns their answers' future.
    """
    pid = await home.sandbox_pid("gadget")
    events = await home.subscribe("subscribe_events", event_type="state_changed")
    calls = []

    def call_more():
        numbers = range(len(calls), len(calls) + 20)
        calls.extend(
            asyncio.create_task(kit.run(home, "note", value=n)) for n in numbers
        )
        return asyncio.gather(*calls)

    await kit.run(home, "start_counting")
    call_more()
    yield call_more
    answers = await call_more()
    told = await kit.run(home, "stop_counting")

    assert answers == told["notes"] == list(range(len(calls)))
    await home.wait_for_state(COUNTER, str(told["last"]))
    counted = [state for _, state in kit.transitions(events, COUNTER)]
    assert counted == [str(each + 1) for each in range(told["last"])]
    assert "unavailable" not in {state for _, state in kit.transitions(events, LAMP)}
    assert await home.sandbox_pid("gadget") == pid


async def fill(kit, home):
    """Give the integration a store and a file."""
    await kit.add_gadget(home)
    await kit.run(home, "save", answer=42)
    await kit.run(home, "write_file", name="kept.txt", times=50_000)


async def assert_is_whole(kit, home, client):
    """Wait for the group to be back, and check that it has what `fill` gave it."""
    await client.running(home)
    assert await kit.saved(home) == 42
    assert (client.keep / "sandbox/gadget/kept.txt").read_text() == "kept" * 50_000
    for action, state in (("turn_off", "off"), ("turn_on", "on")):
        await home.call(f"light.{action}", entity_id=LAMP)
        assert (await home.state(LAMP))["state"] == state


def test_the_limits_notice_a_dead_link_in_15_seconds_and_hide_a_cut_like_a_crash():
    # The silence may begin just after a beat, and the next one still counts as heard.
    assert (SILENT_BEATS + 1) * BEAT_SECONDS <= 15
    assert SILENT_BEATS < RESUME_BEATS
    assert (RESUME_BEATS + 1) * BEAT_SECONDS <= GRACE_SECONDS


async def test_delay_loss_a_short_cut_and_a_half_open_connection(far_away, kit):
    far_away.set_limits(**QUICK)
    async with far_away.home("gadget") as home:
        cable = (host := far_away.host(bad_cable=True)).cable
        cable.delay = 0.025
        client = await host.pair(home, "gadget")
        await fill(kit, home)

        async with unnoticed(kit, home) as call_more:
            cable.loss = 0.1
            while cable.lost < 15:
                await call_more()
            cable.loss = 0

            # These calls, or their answers, are on the cable as it is cut.
            call_more()
            await asyncio.sleep(cable.delay)
            cable.is_cut = True
            await until_group_is(kit, home, "reconnecting")
            waiting = call_more()
            assert (await home.state(LAMP))["state"] != "unavailable"
            assert not waiting.done()
            cable.is_cut = False
            await waiting

            cable.forget()
            await call_more()

        await assert_is_whole(kit, home, client)


async def test_a_long_cut_is_like_a_slow_crash(far_away, kit):
    far_away.set_limits(**QUICK | {"RESUME_BEATS": 20})
    async with far_away.home("gadget") as home:
        cable = (host := far_away.host(bad_cable=True)).cable
        client = await host.pair(home, "gadget")
        await fill(kit, home)
        child = psutil.Process(await home.sandbox_pid("gadget"))

        cable.is_cut = True
        await until_group_is(kit, home, "waiting")
        # Nothing goes on acting on a home that has given it up.
        await eventually(lambda: not child.is_running(), PATIENCE)
        cable.is_cut = False

        await assert_is_whole(kit, home, client)
        await eventually(lambda: lacks_issues(kit, home))


async def lacks_issues(kit, home):
    return not await kit.issues(home)


async def test_each_end_restarts_and_their_clocks_differ(far_away, kit):
    far_away.set_limits(**QUICK)
    async with far_away.home("gadget", configuration=READS_THE_CLOCK) as home:
        host = far_away.host()
        host.set_clock(days=-400)
        client = await host.pair(home, "gadget")
        await fill(kit, home)
        assert round((await kit.run(home, "clock") - time.time()) / DAY) == -400

        before = time.time()
        await assert_is_whole(kit, home, client)
        changed = datetime.fromisoformat((await home.state(LAMP))["last_changed"])
        assert before <= changed.timestamp() <= time.time()

        agent = client.process.pid
        await home.restart()
        await assert_is_whole(kit, home, client)
        assert client.process.pid == agent

        # As in a power cut. The command still has the code, which is used up.
        child = psutil.Process(await home.sandbox_pid("gadget"))
        client.kill()
        await eventually(lambda: not child.is_running(), PATIENCE)
        client.start()
        await assert_is_whole(kit, home, client)


async def test_through_nginx(far_away, kit):
    far_away.set_limits(**QUICK)
    async with (
        far_away.home("gadget", http=BEHIND_NGINX) as home,
        Nginx(home, kit.directory / "nginx") as proxy,
    ):
        await proxy.start()
        client = await far_away.host().pair(home, "gadget", url=proxy.ws)
        await fill(kit, home)
        assert await client.stop() == 0

        client.words[client.words.index(proxy.ws)] = proxy.wss
        client.start()
        await assert_is_whole(kit, home, client)

        async with unnoticed(kit, home) as call_more:
            await proxy.aclose()
            await until_group_is(kit, home, "reconnecting")
            call_more()
            await proxy.start()
