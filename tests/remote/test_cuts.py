"""What a remote group goes through while its network is cut."""

import asyncio

from tests.conftest import LAMP
from tests.remote.test_processes import group_when, options

from sandbox_testing import eventually


async def test_a_short_cut_loses_nothing_and_a_restart_outlasts_one(far_away, kit):
    # The watchdog would end the process well before a cut is noticed.
    far_away.set_limits(BEAT_SECONDS=0.25, SILENT_BEATS=12, RESUME_BEATS=1000)
    yaml = options("gadget", hang_seconds=2, idle_seconds=1)
    async with far_away.home("gadget", configuration=yaml) as home:
        host = far_away.host(bad_cable=True)
        await host.pair(home, "gadget")
        await kit.add_gadget(home)
        pid = await home.sandbox_pid("gadget")
        changes = await home.subscribe("subscribe_events", event_type="state_changed")
        await kit.run(home, "start_counting")

        host.cable.is_cut = True
        calls = [asyncio.create_task(kit.run(home, "note", value="sent"))]
        group = await group_when(kit, home, "gadget", state="reconnecting")
        assert group["machine"]["status"] == "cut"
        calls.append(asyncio.create_task(kit.run(home, "note", value="held")))
        host.cable.is_cut = False
        await asyncio.gather(*calls)
        await kit.run(home, "stop_counting")

        assert (await kit.run(home, "look"))["notes"] == ["held", "sent"]
        counted = [new for name, new in kit.transitions(changes) if "price" in name]
        assert counted == [str(each + 1) for each in range(len(counted))]
        assert len(counted) > 1
        await group_when(kit, home, "gadget", state="running", crashes=0)
        assert await home.sandbox_pid("gadget") == pid

        await kit.run(home, "save", delay=3600, answer=42)
        host.cable.is_cut = True
        await group_when(kit, home, "gadget", state="reconnecting")
        restart = asyncio.create_task(
            home.call("sandbox.restart", integration="gadget")
        )
        await home.ws("sandbox/info")
        host.cable.is_cut = False
        await restart
        await kit.replaced(home, pid)
        assert await kit.saved(home) == 42
        assert kit.transitions(changes, LAMP) == []


async def test_a_long_cut_is_an_absence_and_no_crash(far_away, kit):
    far_away.set_limits(BEAT_SECONDS=0.25, SILENT_BEATS=16, RESUME_BEATS=40)
    async with far_away.home("gadget") as home:
        host = far_away.host(bad_cable=True)
        client = await host.pair(home, "gadget")
        await kit.add_gadget(home)
        await kit.run(home, "save", answer=42)

        # The home starts without it, and has its entries as soon as it comes.
        await client.stop()
        await home.stop()
        kit.set_limit(home, "GRACE_SECONDS", 10)
        await home.start()
        await home.entry("gadget", state="setup_retry")
        client.start()
        assert await kit.saved(home) == 42
        pid = await home.sandbox_pid("gadget")

        host.cable.is_cut = True
        lost = asyncio.create_task(kit.error(kit.run(home, "note", value=1)))
        await group_when(kit, home, "gadget", state="waiting", crashes=0)
        # The cut has used up all the grace, so this is not waited for.
        assert (await home.state(LAMP))["state"] == "unavailable"
        await lost
        error = await kit.error(kit.run(home, "look"))
        assert "its machine is out of reach" in error["message"]
        await eventually(lambda: not host.runs(pid))

        host.cable.is_cut = False
        await client.running(home)
        assert await kit.saved(home) == 42
        assert (await kit.group(home, "gadget"))["crashes"] == 0
