"""The home does not feel it when a sandbox's process is replaced."""

import asyncio
from contextlib import asynccontextmanager
import os
import signal

from sandbox_testing import eventually

GATE, BELL, ORDERS = "binary_sensor.depot_gate", "event.depot_bell", "todo.depot_orders"
DOOR = "input_boolean.door"
CONFIGURATION = "input_boolean: {door: }"


async def do(home, **deeds):
    return await home.call("depot.do", return_response=True, **deeds)


async def own_states(home):
    states = await home.ws("get_states")
    return {
        each["entity_id"]: (each["state"], each["attributes"], each["last_changed"])
        for each in states
        if "depot" in each["entity_id"]
    }


async def is_running(kit, home):
    return (await kit.group(home, "depot"))["state"] == "running"


async def prepare(kit, home):
    await kit.grant(home, "depot", read=[DOOR], listen=["delivery"])
    await home.flow("depot")
    await home.entry("depot")
    await do(home, add=200, ring=True)
    await home.call("button.press", entity_id="button.depot_opener")


@asynccontextmanager
async def gap(kit, home, group="depot"):
    """Kill the process. Within this the next one has its entities, and is not ready."""
    (flag := home.config_dir / "sandbox" / group / "depot.wait").touch()
    os.kill(await home.sandbox_pid("depot"), signal.SIGKILL)
    await home.entry("depot", "setup_in_progress")
    try:
        yield
    finally:
        flag.unlink()
    await home.entry("depot")


async def test_no_way_of_replacing_a_process_changes_a_state(kit):
    async with kit.home("depot", configuration=CONFIGURATION) as home:
        await prepare(kit, home)
        before, lives = await own_states(home), {(await do(home))["life"]}
        events = await home.subscribe("subscribe_events")
        told = await home.subscribe("depot/watch")

        error = await kit.error(do(home, note="once", crash=True))
        assert error["message"].endswith("is not running: it ended during the call")
        lives.add((await do(home, tell="after a crash"))["life"])
        await home.call("sandbox.restart", integration="depot")
        lives.add((await do(home, tell="after a restart"))["life"])
        await home.ws("sandbox/assign", integration="depot", group="annex")
        lives.add((seen := await do(home, tell="after a move"))["life"])

        assert len(lives) == 4
        assert (await kit.group(home, "annex"))["pid"] == await home.sandbox_pid(
            "depot"
        )
        assert len(before) == 9
        assert await own_states(home) == before
        kinds = ("state_changed", "service_registered", "service_removed")
        assert [each for each in events if each["event_type"] in kinds] == []
        assert seen["notes"] == ["pressed", "once"]
        assert told == ["after a crash", "after a restart", "after a move"]

        await do(home, ring=True, gate=False)
        await do(home, gate="unavailable")
        changes = [each for each in events if each["event_type"] == "state_changed"]
        assert [each[0] for each in kit.transitions(changes)] == [BELL, GATE, GATE]
        assert kit.transitions(changes, GATE) == [[GATE, "off"], [GATE, "unavailable"]]

        # Now the new process does find the gate otherwise than main shows it.
        events.clear()
        async with gap(kit, home, "annex"):
            pass
        await home.wait_for_state(GATE, "on")
        changes = [each for each in events if each["event_type"] == "state_changed"]
        assert kit.transitions(changes) == [[GATE, "on"]]


async def test_what_happens_in_the_gap_happens_once_and_in_order(kit):
    async with kit.home("depot", configuration=CONFIGURATION) as home:
        await prepare(kit, home)
        page = await home.subscribe("todo/item/subscribe", entity_id=ORDERS)
        life = (await do(home, wait=0.5))["life"]
        trigger = {"trigger": "calendar", "entity_id": "calendar.depot_visits"}

        async with gap(kit, home):
            calls = []
            for call in (
                do(home, note="first"),
                home.call("todo.add_item", entity_id=ORDERS, item="milk"),
                do(home, note="last"),
                home.subscribe("subscribe_trigger", trigger=trigger),
                home.request("POST", "/api/webhook/depot", 7),
                home.request("GET", "/api/depot"),
            ):
                calls.append(asyncio.create_task(call))
                await home.call("input_boolean.toggle", entity_id=DOOR)
            await home.ws("fire_event", event_type="delivery")
            await home.call("input_boolean.toggle", entity_id=DOOR)
            assert not any(each.done() for each in calls)
        *_, fired, answer, new_life = await asyncio.gather(*calls)

        seen = await do(home)
        assert answer == "noted"
        assert new_life == seen["life"] != life
        assert sorted(seen["notes"]) == [
            *("first", "item milk", "last", "pressed", "webhook 7")
        ]
        assert seen["notes"].index("first") < seen["notes"].index("last")
        assert seen["notes"].index("first") < seen["notes"].index("item milk")
        assert seen["heard"] == [*["on", "off"] * 3, "delivery", "on"]
        assert [item["summary"] for item in page[-1]["items"]] == ["milk"]
        await eventually(lambda: fired)


async def test_what_is_not_back_in_time_is_unavailable_once_and_then_returns(kit):
    async with kit.home("depot", configuration=CONFIGURATION) as home:
        await home.stop()
        kit.set_limit(home, "GRACE_SECONDS", 1)
        await home.start()
        await prepare(kit, home)
        page = await home.subscribe("todo/item/subscribe", entity_id=ORDERS)
        before = await own_states(home)
        changes = await home.subscribe("subscribe_events", event_type="state_changed")

        # A process that is stopped cannot end, and so no other starts.
        os.kill(pid := await home.sandbox_pid("depot"), signal.SIGSTOP)
        restart = asyncio.create_task(home.call("sandbox.restart", integration="depot"))
        await home.wait_for_state(GATE, "unavailable")
        error = await kit.error(do(home, note="never"))
        down = kit.transitions(changes)
        os.kill(pid, signal.SIGCONT)
        await restart
        await home.entry("depot")

        assert error["translation_key"] == "unavailable"
        assert sorted(down) == [[each, "unavailable"] for each in sorted(before)]
        await home.call("todo.add_item", entity_id=ORDERS, item="milk")
        await eventually(lambda: page[-1]["items"])
        assert (await do(home))["notes"] == ["pressed", "item milk"]
        after = await own_states(home)
        assert after.pop(ORDERS)[0] == "1"
        assert {k: v[:2] for k, v in after.items()} == {
            k: v[:2] for k, v in before.items() if k != ORDERS
        }


async def test_what_the_integration_believes_is_saved_is(kit):
    async with kit.home("depot", configuration=CONFIGURATION) as home:
        await prepare(kit, home)
        store = home.config_dir / ".storage/sandbox/depot/depot"
        changes = await home.subscribe("subscribe_events", event_type="state_changed")

        # The sandbox's own clock says when the two seconds are over.
        await do(home, later="delayed", wait=2)
        assert "delayed" not in store.read_text()
        await kit.error(do(home, add=50, token="second", crash=True))

        seen = await do(home)
        assert (seen["later"], seen["token"]) == ("delayed", "second")
        assert kit.transitions(changes) == [["sensor.depot_total", "250"]]
        await do(home, add=1)
        assert (await home.state("sensor.depot_total"))["state"] == "251"

        # Home Assistant itself cannot save a state with such an attribute.
        await do(home, price="0.25", add=9)
        await kit.error(do(home, crash=True))
        await do(home, add=1)
        assert (await home.state("sensor.depot_total"))["state"] == "261"


async def test_a_crash_while_it_is_down_leaves_it_unavailable(kit):
    async with kit.home("depot", configuration=CONFIGURATION) as home:
        await home.stop()
        kit.set_limit(home, "FIRST_BACK_OFF_SECONDS", 1)
        await home.start()
        await home.flow("depot")
        await home.entry("depot")
        (flag := home.config_dir / "sandbox/depot/depot.wait").touch()
        changes = await home.subscribe("subscribe_events", event_type="state_changed")

        # The third crash spends the budget, and the fourth ends the next try.
        for crashes in range(1, 5):
            if crashes == 4:
                await home.wait_for_state(ORDERS, "0")
            os.kill(await home.sandbox_pid("depot"), signal.SIGKILL)

            async def is_counted(crashes=crashes):
                group = await kit.group(home, "depot")
                is_failed = group["state"] == "failed"
                return group["crashes"] == crashes and is_failed == (crashes > 2)

            await eventually(is_counted)
            if crashes < 3:
                await eventually(lambda: is_running(kit, home))
                await home.entry("depot", "setup_in_progress")
        assert [each[1] for each in kit.transitions(changes, ORDERS)][:3] == [
            *("unavailable", "0", "unavailable")
        ]

        flag.unlink()
        await home.entry("depot")
        await home.wait_for_state("button.depot_opener", "unknown")
        await home.call("button.press", entity_id="button.depot_opener")
        assert (await do(home))["notes"] == ["pressed"]
