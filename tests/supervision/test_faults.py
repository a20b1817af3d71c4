"""What an integration can do wrong, and that the rest of the home does not notice."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress
import json
import os
from pathlib import Path
import re
import signal
import subprocess
import sys
from unittest.mock import patch

import pytest
import pytest_asyncio
from tests.conftest import MECHANISM, MECHANISMS, Kit
from tests.support import vault
from tests.support.servers import lacking

from sandbox_host.model import limits
from sandbox_protocol.limits import (
    LOG_BURST,
    MAX_RECORD_BYTES,
    MAX_RECORD_PARTS,
    MESSAGES_PER_TURN,
    MIB,
)
from sandbox_testing import CommandError, eventually

TALLY = "sensor.tally"
ISSUE = "failed_yard"
LOW_LIMITS = {"files": 100, "memory": 250, "threads": 90, "processes": 4}
HUNG = "it stopped answering"
BLOCKED = f"{HUNG}, as its event loop was blocked"
SEGFAULT = "it used memory that was not its own (SIGSEGV)"
KILLED = "it was ended by another program, or for lack of memory (SIGKILL)"
# What is left of one read, and then the next.
MOST_IN_A_TURN = 2 * MESSAGES_PER_TURN

# For the faults that a keeper has a part in noticing or ending.
under_each_mechanism = pytest.mark.usefixtures("mechanism")


@asynccontextmanager
async def yard(kit, *, neighbour=None, configuration="", **settings):
    """Give a home with `vandal` in the group `yard`, and maybe `gadget` in a group."""
    sandboxes = {"vandal": "yard", "stopwatch": "main"}
    if neighbour:
        sandboxes["gadget"] = neighbour
    groups = json.dumps({"groups": {"yard": settings}})
    async with kit.home(
        *sandboxes,
        sandboxes=sandboxes,
        configuration=f"sandbox: {groups}\nstopwatch:\n{configuration}",
    ) as home:
        await home.flow("vandal")
        await home.entry("vandal")
        if neighbour:
            await kit.add_gadget(home)
            await home.entry("gadget")
        await home.sandbox_pid("vandal")
        await kit.require_mechanism(home, "yard")
        yield home


async def commit(home, fault, /, **arguments):
    data = {"fault": fault, **arguments}
    return (await home.call("vandal.run", return_response=True, **data))["result"]


async def read(home):
    return await home.call("stopwatch.read", return_response=True)


async def group(home):
    return (await home.ws("sandbox/info"))["groups"]["yard"]


async def crash(home, fault, /, **arguments):
    """Commit a fault that ends the process, and return what the log says of it."""
    crashes, start = (await group(home))["crashes"], len(home.log)
    with suppress(CommandError):
        await commit(home, fault, **arguments)

    async def has_crashed():
        return (await group(home))["crashes"] > crashes

    await eventually(has_crashed, 90)
    found = await eventually(
        lambda: re.search(r"yard crashed: (.*(\n\D.*)*)", home.log[start:])
    )
    return found[1]


async def issue(kit, home, key):
    async def raised():
        found = (await kit.issues(home)).get(ISSUE)
        return found and found["translation_key"] == key and found

    return (await eventually(raised, 120))["translation_placeholders"]


def stored_entry(home):
    stored = json.loads((home.config_dir / ".storage/core.config_entries").read_text())
    return next(e for e in stored["data"]["entries"] if e["domain"] == "vandal")


@under_each_mechanism
async def test_faults_that_need_no_restart(kit):
    async with yard(kit) as home:
        pid = await home.sandbox_pid("vandal")
        before = await read(home)

        assert await commit(home, "make_noise") == ["", ""]

        await commit(home, "change_process")
        after = await read(home)
        assert (after["verifies"], after["variable"]) == (True, None)
        assert after["zones"] == [before["zones"][0], "America/Denver"]

        niceness = [os.getpriority(os.PRIO_PROCESS, each) for each in (home.pid, pid)]
        assert niceness[1] == min(niceness[0] + 5, 19)
        if sys.platform == "linux":
            assert Path(f"/proc/{pid}/oom_score_adj").read_text() == "500\n"

        for value in ("object", "bytes", "huge"):
            error = await kit.error(commit(home, "write_entry", value=value))
            assert "A change to entry Vandal" in error["message"]
            assert await commit(home, "set_options", after=value) == {"kept": 1}
        await commit(home, "show", value=1, size=MAX_RECORD_BYTES)
        await commit(home, "show", value=1, lists=MAX_RECORD_PARTS)
        await commit(home, "flood_events", count=1, size=MAX_RECORD_BYTES)
        assert "lists" not in (await home.state(TALLY))["attributes"]
        await commit(home, "show", value=2, lists=MAX_RECORD_PARTS // 2, size=MIB)
        await commit(home, "show", value=3)
        seen = await read(home)
        assert (seen["states"], seen["events"]) == (["1", "1", "2", "3"], [0])

        changes = await home.subscribe("subscribe_events", event_type="vandal_tick")
        await commit(home, "flood_events", count=10_000)
        await commit(home, "flood_states", count=5000)
        await commit(home, "flood_log", count=10_000)
        seen = await read(home)
        assert seen["events"] == [*range(10_000)]
        assert seen["states"] == [str(each) for each in range(5000)]
        assert 0 < seen["busiest_turn"] <= MOST_IN_A_TURN
        assert len(changes) == 10_000

        def is_counted():
            log = home.log
            counts = re.findall(r"Left out (\d+) log records of sandbox yard", log)
            return sum(map(int, counts)) + log.count("] Retry ") >= 20_000

        await eventually(is_counted)
        assert LOG_BURST // 2 < home.log.count("] Retry ") < 10_000

        await commit(home, "leave_thread")
        assert await home.sandbox_pid("vandal") == pid

    assert "did not stop in time" not in home.log
    assert not Path(f"/proc/{pid}").exists()
    entry = stored_entry(home)
    assert (entry["data"], entry["options"]) == ({"kept": 1}, {"after": "huge"})
    unsent = "of integration vandal cannot leave its sandbox: A value of"
    for line in (
        f"A change to entry Vandal {unsent} type object cannot be encoded",
        f"A change to entry Vandal {unsent[:-3]} cannot be stored",
        rf"A change to entry Vandal {unsent} \d+ bytes is over the limit of 4194304",
        rf"The state of sensor.tally {unsent} \d+ bytes is over the limit",
        rf"The event vandal_tick {unsent} \d+ bytes is over the limit",
    ):
        await eventually(lambda line=line: re.search(line, home.log))


@under_each_mechanism
async def test_what_keeps_crashing_is_named_and_its_neighbour_runs(kit):
    async with yard(kit, neighbour="yard", hang_seconds=3) as home:
        await commit(home, "save", letter="a", size=1)

        report = await crash(home, "block_loop")
        assert re.match(rf"{BLOCKED} for \d s, in vandal\n", report)
        assert re.search(r'vandal/faults.py", line \d+ in block_loop', report)
        await home.entry("vandal")

        report = await crash(home, "exit_politely")
        assert report.startswith("it exited with code 1 (No more), in vandal\n")
        await home.entry("vandal")
        assert await commit(home, "load") == ["a", 1]

        await crash(home, "segfault")

        assert await issue(kit, home, "kept_out") == {
            "group": "yard",
            "cause": f"`{SEGFAULT}, in vandal`",
            "integrations": "`vandal`",
        }
        await home.entry("gadget")
        assert "SIGSEGV" in (await home.entry("vandal", "setup_retry"))["reason"]
        assert (await home.state(TALLY))["state"] == "unavailable"
        await eventually(lambda: "Heard the start" in home.log.split("crashed: ")[-1])
        assert "is not running" in (await kit.error(commit(home, "load")))["message"]
        assert (await group(home))["state"] == "running"


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=MECHANISMS)
async def strict_home(request, tmp_path_factory):
    """Give a home whose `yard` has a low limit on every resource."""
    kit = Kit(tmp_path_factory.mktemp("strict"))
    async with AsyncExitStack() as stack:
        with patch.dict(os.environ, {MECHANISM: request.param}):
            home = await stack.enter_async_context(yard(kit, **LOW_LIMITS))
        await home.flow("sandbox", {})
        await home.entry("sandbox")
        yield home


@pytest.mark.asyncio(loop_scope="module")
@pytest.mark.parametrize(
    ("resource", "unit"),
    [
        ("files", "open files and sockets"),
        ("memory", "MiB of memory"),
        ("threads", "threads"),
        ("processes", "processes"),
    ],
)
async def test_a_leak_is_restarted_by_name(strict_home, resource, unit):
    home, limit = strict_home, LOW_LIMITS[resource]
    # After this, earlier crashes no longer count against it.
    await home.call("button.press", entity_id="button.sandbox_yard_restart")
    await home.entry("vandal")

    report = await crash(home, f"leak_{resource}")

    cause = rf"it had (\d+) {unit}, and its limit \({resource}\) is {limit}\b"
    assert int(re.match(cause, report)[1]) > limit
    await home.entry("vandal")


async def test_another_group_keeps_its_own_limits_and_process_state(kit):
    async with kit.home(
        "vandal",
        "stopwatch",
        configuration="sandbox: {groups: {stopwatch: {files: 100}}}\nstopwatch:",
    ) as home:
        await home.flow("vandal")
        await home.entry("vandal")
        pids = [await home.sandbox_pid(each) for each in ("vandal", "stopwatch")]

        await commit(home, "change_process")
        await commit(home, "leak_files")
        await asyncio.sleep(3)

        seen = await read(home)
        assert (seen["verifies"], seen["variable"]) == (True, None)
        assert seen["zones"][0] != "JST"
        assert seen["zones"][1] == "America/Denver"
        assert pids == [await home.sandbox_pid(d) for d in ("vandal", "stopwatch")]


@under_each_mechanism
async def test_a_starved_executor_and_a_stopped_process_are_hangs(kit):
    async with yard(kit, hang_seconds=3) as home:
        report = await crash(home, "starve_executor")
        assert re.match(
            rf"{HUNG}, as its executor was starved for \d s, in vandal\n", report
        )
        assert "(63 more threads are at the same place)" in report
        await home.entry("vandal")

        os.kill(await home.sandbox_pid("vandal"), signal.SIGSTOP)
        report = await crash(home, "load")
        assert re.match(rf"{BLOCKED} for \d s$", report, re.MULTILINE)
        await home.entry("vandal")


async def test_an_import_that_never_ends_is_a_hang_after_all(kit):
    async with yard(kit, hang_seconds=1) as home:
        report = await crash(home, "import_for_ever")

        assert re.match(rf"{BLOCKED} for 2\d s, in vandal\n", report)


async def test_what_is_only_slow_is_no_hang(kit):
    async with yard(kit, hang_seconds=2, configuration="recorder:") as home:
        pid = await home.sandbox_pid("vandal")

        await commit(home, "import_slowly")

        await commit(home, "set_options", wait=6)
        entry_id = (await home.entry("vandal"))["entry_id"]
        await home.call("homeassistant.reload_config_entry", entry_id=entry_id)
        await home.entry("vandal")

        await home.call("stopwatch.stall", seconds=6)

        # As when the machine is suspended.
        for number, pause in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
            os.kill(home.pid, number)
            os.kill(pid, number)
            await asyncio.sleep(pause)

        await read(home)
        await commit(home, "flood_states", count=400, size=64 * 1024)
        assert len((await read(home))["states"]) == 400

        assert await home.sandbox_pid("vandal") == pid


async def test_a_long_flood_is_slowed_to_what_main_can_take(kit):
    async with yard(kit, configuration="recorder:") as home:
        pid = await home.sandbox_pid("vandal")
        await read(home)

        await commit(home, "flood_events", count=40_000)
        # Main answers each write with its copy, and together they are over its buffer.
        await commit(home, "flood_entry", count=200, size=MIB // 2)

        seen = await read(home)
        assert seen["events"] == [*range(40_000)]
        assert seen["backlog"] < max(limits.SLOWED_CHANGES_PER_SECOND)
        assert 0 < seen["busiest_turn"] <= MOST_IN_A_TURN
        assert await home.sandbox_pid("vandal") == pid


async def test_states_and_devices_are_counted(kit):
    async with yard(kit) as home:
        await commit(home, "flood_ids", count=limits.MAX_ENTITIES + 1)

        await eventually(lambda: "A sandbox may have 20000 devices" in home.log)
        await home.wait_for_log("vandal.number_20000 is over the limit of 20000 states")

    stored = json.loads((home.config_dir / ".storage/core.device_registry").read_text())
    owners = [each["config_entry_id"] for each in stored["data"]["devices"]]
    assert owners.count(stored_entry(home)["entry_id"]) == limits.MAX_DEVICES


@pytest.mark.parametrize(
    ("stage", "how", "cause"),
    [
        ("import", "segfault", f"{SEGFAULT}, in vandal"),
        ("setup", "exit_at_once", "it exited with code 3, in vandal"),
    ],
)
async def test_a_crash_at_every_start_keeps_only_its_cause_out(kit, stage, how, cause):
    async with yard(kit, neighbour="yard") as home:
        await commit(home, "relapse", stage=stage, how=how)

        await home.restart()

        assert (await issue(kit, home, "kept_out"))["cause"] == f"`{cause}`"
        await home.entry("gadget")
        pid = await home.sandbox_pid("gadget")
        assert (await group(home))["crashes"] == limits.CRASH_BUDGET

        (home.config_dir / f"sandbox/yard/vandal.{stage}").unlink()
        await home.entry("vandal", timeout=2 * limits.FIRST_BACK_OFF_SECONDS)
        assert await home.sandbox_pid("vandal") == pid
        assert ISSUE not in await kit.issues(home)


async def test_suspects_are_parted_and_the_home_does_not_notice(kit):
    async def places():
        groups = (await home.ws("sandbox/info"))["groups"]
        return {name: each["integrations"] for name, each in groups.items()}

    async with yard(kit, neighbour="yard", files=300) as home:
        await kit.run(home, "save", answer=42)
        await commit(home, "save", letter="a", size=1)
        await commit(home, "jot", text="token")
        changes = await home.subscribe("subscribe_events", event_type="state_changed")

        # A dump that names it is no evidence of why the process was killed later.
        await commit(home, "dump_stacks")
        for _ in range(limits.CRASH_BUDGET):
            assert (await crash(home, "vanish")).splitlines()[0] == KILLED

        assert await commit(home, "load") == ["a", 1]
        assert await commit(home, "jot") == "token"
        assert await kit.saved(home) == 42
        assert await places() == {"yard": ["gadget"], "yard-vandal": ["vandal"]}
        for entity_id in (TALLY, "sensor.old_style"):
            assert kit.transitions(changes, entity_id) == []
        issues = await kit.issues(home)
        assert ISSUE not in issues
        assert issues["parted_yard-vandal"]["translation_placeholders"] == {
            "group": "yard",
            "cause": f"`{KILLED}`",
            "moves": "- `vandal`: `yard-vandal`",
        }

        await home.restart()
        await home.entry("vandal")
        assert await places() == {"yard": ["gadget"], "yard-vandal": ["vandal"]}
        ceilings = Path(f"/proc/{await home.sandbox_pid('vandal')}/limits").read_text()
        assert "Max open files 600 600" in " ".join(ceilings.split())
        assert (await kit.fix(home, "parted_yard-vandal"))["type"] == "create_entry"


async def test_what_leaves_no_stack_at_every_start_ends_up_alone(kit):
    async with yard(kit, neighbour="yard") as home:
        await commit(home, "relapse", stage="setup", how="vanish")

        await crash(home, "vanish")

        async def has_failed():
            return (await kit.issues(home)).get("failed_yard-vandal")

        assert (await eventually(has_failed, 120))["translation_key"] == "failed"
        await home.entry("gadget")
        assert (await group(home))["crashes"] == limits.CRASH_BUDGET
        assert ISSUE not in await kit.issues(home)


async def test_suspects_that_cannot_be_parted_wait_together(kit):
    async with yard(kit, neighbour="yard") as home:
        # With a folder in the way, the settings of a new sandbox cannot be stored.
        (home.config_dir / ".storage/sandbox.settings").mkdir()

        for _ in range(limits.CRASH_BUDGET):
            await crash(home, "vanish")

        assert (await issue(kit, home, "failed"))[
            "integrations"
        ] == "`gadget`, `vandal`"
        assert (await group(home))["state"] == "failed"
        assert (await home.state(TALLY))["state"] == "unavailable"


async def test_the_memory_sensor_shows_what_the_limit_counts(kit):
    async def shown():
        await home.call("homeassistant.update_entity", entity_id=sensor)
        state = (await home.state(sensor))["state"]
        return state != "unknown" and float(state)

    sensor = "sensor.sandbox_yard_memory"
    async with yard(kit, memory=380) as home:
        *_, created = await home.flow("sandbox", {})
        await home.entry("sandbox")
        pid = await home.sandbox_pid("vandal")

        await commit(home, "leak_memory")

        async def has_grown():
            return (used := await shown()) > 300 and used

        assert (used := await eventually(has_grown, 60)) < 380
        assert await home.sandbox_pid("vandal") == pid

        report = await crash(home, "leak_memory")
        counted = int(re.match(r"it had (\d+) MiB", report)[1])
        assert 380 < counted < used + 310
        await home.entry("vandal")
        await crash(home, "segfault")
        await home.entry("vandal")

        cause = (await home.state("sensor.sandbox_yard_last_crash"))["state"]
        assert cause == f"I{SEGFAULT[1:]}, in vandal"
        path = f"/api/diagnostics/config_entry/{created['result']['entry_id']}"
        report = (await home.request("GET", path))["data"]["groups"]["yard"]
        fault, leak = report["last_crashes"]
        assert (fault["culprit"], leak["culprit"]) == ("vandal", None)
        [frames] = (each["frames"] for each in fault["stacks"] if each["current"])
        assert re.fullmatch(r"ctypes/__init__.py:\d+ in string_at", frames[0])
        assert frames[1].startswith("custom_components/vandal/faults.py:")


async def test_a_write_that_is_cut_short_leaves_the_old_value(kit):
    async with yard(kit) as home:
        await commit(home, "save", letter="a", size=MIB)

        report = await crash(home, "die_saving", letter="b", size=15 * MIB)

        assert report.startswith(KILLED)
        await home.entry("vandal")
        assert await commit(home, "load") == ["a", MIB]


async def test_what_a_full_disk_refuses_is_kept_until_there_is_room(kit, request):
    stores = kit.directory / "home/.storage/sandbox/vault"
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs"]
    if "HAS_OWN_MOUNTS" not in os.environ:
        await asyncio.to_thread(run_with_own_mounts, request, [*mount, kit.directory])
        return
    stores.mkdir(parents=True)
    await asyncio.to_thread(subprocess.check_call, [*mount, stores])

    async def is_told():
        return "unwritten" in await kit.issues(home)

    async def is_saved():
        return not await is_told()

    async with kit.home("vault") as home:
        await home.flow("vault")
        await vault.keep(home, 100)
        await home.restart()
        await home.entry("vault")
        with pytest.raises(OSError, match="No space"):
            (stores / "ballast").write_bytes(bytes(MIB))

        await vault.keep(home, 200)
        await eventually(is_told)
        os.kill(pid := await home.sandbox_pid("vault"), signal.SIGKILL)
        await kit.replaced(home, pid, "vault")

        assert await vault.kept(home) == vault.everywhere(200)
        assert b'"number": 100' in (stores / "vault.codes").read_bytes()
        (stores / "ballast").unlink()
        await eventually(is_saved)
        assert b'"number": 200' in (stores / "vault.codes").read_bytes()
        assert b"200" in (stores / "core.restore_state").read_bytes()


def run_with_own_mounts(request, trial):
    """Run a test again in a mount namespace, if `trial` works in one."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.getuid() else [])]
    try:
        subprocess.run([*unshare, *trial], check=True, capture_output=True)
    except OSError, subprocess.CalledProcessError:
        lacking("This needs a mount namespace")
    test = f"{request.path}::{request.node.name}"
    subprocess.run(
        [*unshare, sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test],
        env=os.environ | {"HAS_OWN_MOUNTS": "1"},
        check=True,
    )
