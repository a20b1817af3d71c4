"""A sandbox that is killed at random moments leaves the home as its plain twin is.

With `KILLS=500 SEED=1` before `scripts/test -n 0 -s` and this file, it runs for longer.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import count
import os
from random import Random
import signal

import pytest

from sandbox_testing import CommandError, Home

KILLS = int(os.environ.get("KILLS", "8"))
SEED = int(os.environ.get("SEED", "1"))

TOTAL, BELL = "sensor.depot_total", "event.depot_bell"
DOOR = "input_boolean.door"
CONFIGURATION = "input_boolean: {door: }"
KINDS = ("add", "note", "ring", "swing", "token", "door")


def require_cut_short(error):
    assert error.error["message"].endswith("it ended during the call")


async def act(home, kind, number):
    if kind == "door":
        await home.call("input_boolean.toggle", entity_id=DOOR)
    else:
        await home.call("depot.do", **{kind: number})


async def look(home):
    """Return all that the integration has. Asking changes nothing, so it is retried."""
    while True:
        try:
            seen = await home.call("depot.do", return_response=True)
        except CommandError as err:
            require_cut_short(err)
            continue
        return {name: seen.get(name) for name in ("notes", "gate", "token")} | {
            name: (await home.state(name))["state"] for name in (TOTAL, BELL)
        }


async def start(kit, home):
    """Return the lists that fill with the triggers, and with what it hears."""
    await kit.grant(home, "depot", read=[DOOR])
    await home.flow("depot")
    await home.entry("depot")
    own = [
        e["entity_id"] for e in await home.ws("get_states") if "depot" in e["entity_id"]
    ]
    trigger = {"trigger": "state", "entity_id": own}
    return (
        await home.subscribe("subscribe_trigger", trigger=trigger),
        await home.subscribe("subscribe_events", event_type="depot_heard"),
    )


def summary(triggers):
    states = (each["variables"]["trigger"]["to_state"] for each in triggers)
    return [(e["entity_id"], e["entity_id"] == BELL or e["state"]) for e in states]


async def kill_at_random(kit, home, random):
    """Kill each process some time after it appears: in its set-up, or at work."""
    killed = set()
    while len(killed) < KILLS:
        pid = (await kit.group(home, "depot"))["pid"]
        if pid is None or pid in killed:
            await asyncio.sleep(0.01)
            continue
        if random.random() < 0.8:
            await look(home)
        await asyncio.sleep(random.uniform(0, 0.3))
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        killed.add(pid)


@pytest.mark.timeout(240 + 10 * KILLS)
async def test_no_trigger_more_no_write_lost_and_no_call_run_twice(kit):
    random, done, tally = Random(SEED), [], Counter()
    async with kit.home("depot", configuration=CONFIGURATION) as home:
        await home.stop()
        kit.set_limit(home, "CRASH_BUDGET", KILLS + 1)
        await home.start()
        triggers, heard = await start(kit, home)
        killer = asyncio.create_task(kill_at_random(kit, home, Random(SEED + 1)))

        before = await look(home)
        for number in count(1):
            if killer.done():
                break
            kind = random.choice(KINDS)
            try:
                await act(home, kind, number)
            except CommandError as err:
                # It was in flight, so it has run once or not at all.
                require_cut_short(err)
                has_run = (after := await look(home)) != before
                tally["cut short, and run" if has_run else "cut short"] += 1
            else:
                after, has_run = await look(home), True
                tally["acknowledged"] += 1
            done += [(kind, number)] * has_run
            before = after
        await killer
        sandboxed = await look(home), summary(triggers)
        assert (await kit.group(home, "depot"))["crashes"] == KILLS
        await home.sandbox_pid("depot")

    components = [kit.components / "depot"]
    async with Home(
        kit.directory / "plain",
        custom_components=components,
        configuration=CONFIGURATION,
    ) as home:
        triggers, all_heard = await start(kit, home)
        for step in done:
            await act(home, *step)
        plain = await look(home), summary(triggers)

    times = [each["data"]["at"] for each in heard]
    print(f"\n{KILLS} kills, {dict(tally)}, {len(plain[1])} triggers,", end=" ")
    print(f"{len(times)} of {len(all_heard)} changes heard")
    assert sandboxed[1] == plain[1]
    assert sandboxed[0] | {BELL: ""} == plain[0] | {BELL: ""}
    assert times == sorted(set(times))
    assert len(done) > KILLS
