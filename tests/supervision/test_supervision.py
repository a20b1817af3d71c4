"""Crashes, stops, and what survives them."""

import json
import logging
import os
from pathlib import Path
import re
import signal

import psutil
import pytest

from sandbox_testing import eventually

LEVEL = "number.node_level"
KILLED = "it was ended by another program, or for lack of memory (SIGKILL)"


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    # In a container, nothing may be there to reap an orphan.
    stat = Path(f"/proc/{pid}/stat")
    return not (stat.exists() and ") Z " in stat.read_text())


async def spawn(kit, home):
    """Have `gadget` start a program, and return its id outside the sandbox."""
    await kit.run(home, "spawn")
    [program] = psutil.Process(await home.sandbox_pid("gadget")).children()
    return program.pid


async def group(home, name="gadget"):
    return (await home.ws("sandbox/info"))["groups"][name]


async def replaced(home, pid):
    async def is_new():
        return (now := await group(home))["state"] == "running" and now["pid"] != pid

    await eventually(is_new)
    await home.entry("gadget")


@pytest.mark.parametrize(
    ("how", "cause", "transport"),
    [
        ("segfault", "it used memory that was not its own (SIGSEGV)", "stdio"),
        ("exit", "it exited with code 0", "unix"),
    ],
)
async def test_back_with_its_data_after_a_crash(kit, how, cause, transport):
    async with kit.home(
        "gadget",
        sandboxes={"gadget": "gadget", "moon": "other"},
        configuration=f"sandbox:\n  transport: {transport}\n",
    ) as home:
        assert await group(home) == {
            "state": "stopped",
            "pid": None,
            "confinement": None,
            "integrations": ["gadget"],
            "crashes": 0,
            "is_recovering": False,
            "hosts": [],
            "machine": None,
        }
        await kit.add_gadget(home)
        await home.flow("moon", {})
        pid, neighbour = (
            await home.sandbox_pid("gadget"),
            await home.sandbox_pid("moon"),
        )
        await kit.run(home, "save", colour="green")
        await kit.run(home, "add_action")
        await home.call("number.set_value", entity_id=LEVEL, value=42)
        helper = await spawn(kit, home)
        [open_flow] = await home.flow("gadget")
        before = await home.snapshot("gadget")
        changes = await home.subscribe("subscribe_events", event_type="state_changed")

        error = await kit.error(kit.run(home, "crash", how=how))
        await replaced(home, pid)

        assert (
            error["message"]
            == "Sandbox gadget is not running: it ended during the call"
        )
        await home.wait_for_log(f"Sandbox gadget crashed: {cause}")
        assert kit.transitions(changes, LEVEL) == []
        assert kit.transitions(changes, "sensor.old_style") == []
        assert (await kit.run(home, "look"))["saved"] == {"colour": "green"}
        await eventually(lambda: "Heard the start" in home.log)
        after = await home.snapshot("gadget")
        assert after["states"].keys() == before["states"].keys()
        assert after["devices"] == before["devices"]
        assert after["actions"].keys() == before["actions"].keys()
        lost, again = await home.continue_flow(open_flow, {"next_step_id": "pair"}, {})
        assert lost["errors"]["base"].endswith("is gone. Submit to start again.")
        assert again == open_flow
        steps = await home.continue_flow(
            again, {"next_step_id": "connect"}, {"host": "b"}
        )
        assert steps[-1]["type"] == "create_entry"
        assert not is_alive(helper)
        assert await home.sandbox_pid("moon") == neighbour


async def test_what_waited_for_the_user_is_back_after_a_crash(kit):
    async def waiting():
        flows = await home.ws("config_entries/flow/progress")
        return {each["context"]["source"]: each["flow_id"] for each in flows}

    async def is_renewed():
        now = await waiting()
        return now.keys() == before.keys() and not {*now.values()} & {*before.values()}

    async with kit.home(
        "gadget",
        "finder",
        sandboxes={"gadget": "gadget", "finder": "main"},
        configuration="finder:",
    ) as home:
        stuck = (await kit.add_gadget(home, "stuck"))["entry_id"]
        await home.request("POST", f"/api/config/config_entries/entry/{stuck}/reload")
        await home.entry("gadget", "failed_unload")
        await kit.add_gadget(home, "locked")
        await home.entry("gadget", "setup_error")
        await home.call("finder.find")
        before = await waiting()
        assert before.keys() == {"reauth", "dhcp"}

        os.kill(pid := await home.sandbox_pid("gadget"), signal.SIGKILL)
        await replaced(home, pid)

        await eventually(is_renewed)
        assert (await home.entry("gadget"))["entry_id"] == stuck
        assert (await home.state(LEVEL))["state"] != "unavailable"


async def test_a_crash_loop_ends_in_a_repair_issue(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        for _ in range(2):
            os.kill(pid := await home.sandbox_pid("gadget"), signal.SIGKILL)
            await replaced(home, pid)
        os.kill(await home.sandbox_pid("gadget"), signal.SIGKILL)

        issue = (await eventually(lambda: kit.issues(home)))["failed_gadget"]

        assert issue["translation_placeholders"]["cause"] == f"`{KILLED}`"
        assert (await group(home))["state"] == "failed"
        assert "SIGKILL" in (await home.entry("gadget", "setup_retry"))["reason"]
        assert (await home.state(LEVEL))["state"] == "unavailable"
        error = await kit.error(kit.run(home, "look"))
        assert error["message"].endswith(f"is not running: {KILLED}")
        [step] = await home.flow("gadget")
        assert (step["type"], step["reason"]) == ("abort", "unavailable")
        assert await home.imported_modules("gadget") == []


async def test_an_orderly_stop_keeps_everything(kit):
    async def scenario(home, see):
        await kit.add_gadget(home)
        await kit.run(home, "save", delay=3600, colour="blue")
        await kit.run(home, "write_file", name="gadget.txt")
        await home.call("number.set_value", entity_id=LEVEL, value=42)
        await home.restart()
        await home.entry("gadget")
        see("saved", (await kit.run(home, "look"))["saved"])
        see("level", (await home.state(LEVEL))["state"])

    seen = await kit.twin(scenario, "gadget")

    assert seen == {"saved": {"colour": "blue", "stopped": True}, "level": "42.0"}
    config = kit.directory / "sandboxed"
    store = config / ".storage/sandbox/twin/gadget.hub"
    assert not store.is_symlink()
    assert (config / ".storage/gadget.hub").samefile(store)
    assert (config / "sandbox/twin/gadget.txt").read_text() == "kept"


async def test_a_child_that_lingers_is_terminated_after_its_final_write(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        await kit.run(home, "save", delay=3600, colour="red")
        await kit.run(home, "linger")
        pids = [await home.sandbox_pid("gadget"), await spawn(kit, home)]

    assert not any(map(is_alive, pids))
    await home.wait_for_log("did not stop in time")
    stored = json.loads(
        (home.config_dir / ".storage/sandbox/gadget/gadget.hub").read_text()
    )
    assert stored["data"] == {"colour": "red", "stopped": True}


async def test_no_process_outlives_main(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        pids = [await home.sandbox_pid("gadget"), await spawn(kit, home)]
        # A child that is not even running cannot notice anything by itself.
        os.kill(pids[0], signal.SIGSTOP)

        os.kill(home.pid, signal.SIGKILL)

        await eventually(lambda: not any(map(is_alive, pids)))


async def test_logs(kit):
    borrowed = set()

    async def scenario(home, see):
        await kit.add_gadget(home)
        await kit.run(home, "log", level=logging.DEBUG, message="unheard")
        await home.call("logger.set_level", **{"custom_components.gadget": "debug"})
        await kit.run(home, "log", level=logging.DEBUG, message="heard")
        await home.call("logger.set_level", cogs="debug")
        await kit.run(home, "log", level=logging.DEBUG, message="lent", logger="cogs.a")
        await kit.run(home, "log", level=logging.ERROR, message="100%s wrong")
        await eventually(lambda: "100%s wrong" in home.log)
        lines = home.log.splitlines()
        borrowed.update(re.findall(r"DEBUG \S+ \[(\S+)\] lent", home.log))
        see(
            "lines",
            [line.split(" ", 2)[2] for line in lines if "gadget.deeds]" in line],
        )
        listed = await home.ws("system_log/list")
        see(
            "listed",
            [[e["message"], e["source"][0]] for e in listed if "deeds" in e["name"]],
        )

    seen = await kit.twin(
        scenario, "gadget", configuration="logger:\n  default: warning\n"
    )

    assert seen["lines"] == [
        "DEBUG (MainThread) [custom_components.gadget.deeds] heard",
        "ERROR (MainThread) [custom_components.gadget.deeds] 100%s wrong",
    ]
    assert seen["listed"] == [[["100%s wrong"], "custom_components/gadget/deeds.py"]]
    assert borrowed == {"cogs.a", "sandbox:gadget:cogs.a"}
