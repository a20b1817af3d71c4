"""Children that are forked from the template, and those that are not needed."""

import asyncio
from contextlib import suppress
import os
from pathlib import Path
import signal

import psutil

from sandbox_testing import CommandError, eventually

TEMPLATE = "sandbox_client.launch.template"


async def group(home, name):
    return (await home.ws("sandbox/info"))["groups"][name]


def template_of(home):
    below = psutil.Process(home.pid).children()
    return next((each for each in below if TEMPLATE in each.cmdline()), None)


async def keeper_of(home, domain):
    return psutil.Process(await home.sandbox_pid(domain)).parent()


async def kill(home, domain):
    async def is_new():
        now = await group(home, domain)
        return now["state"] == "running" and now["pid"] != pid

    os.kill(pid := await home.sandbox_pid(domain), signal.SIGKILL)
    await eventually(is_new)


def connections(process):
    """Return its sockets and pipes."""
    targets = map(os.readlink, Path(f"/proc/{process.pid}/fd").iterdir())
    return {each for each in targets if each.startswith(("pipe:", "socket:"))}


async def roll(home):
    with suppress(CommandError):
        return await home.call("dice.roll", return_response=True)


async def test_children_share_nothing_and_outlive_the_template(kit):
    async with kit.home(
        "dice", "gadget", configuration="dice:", env={"SUPERVISOR_TOKEN": "hunter2"}
    ) as home:
        await kit.add_gadget(home)
        template = template_of(home)
        keepers = [await keeper_of(home, each) for each in ("dice", "gadget")]
        assert [each.parent() for each in keepers] == [template, template]
        assert template.num_threads() == 1
        assert "hunter2" not in str(template.environ())
        ours, theirs = (
            set().union(*map(connections, (each, *each.children()))) for each in keepers
        )
        assert ours
        assert not ours & theirs
        assert not connections(template) & (ours | theirs)

        first = await roll(home)
        await kill(home, "dice")
        second = await eventually(lambda: roll(home))
        assert (await keeper_of(home, "dice")).parent() == template
        assert not set(first["rolls"]) & set(second["rolls"])
        assert second["custom"] == ["custom_components.dice"]
        heavy = {"boto3", "habluetooth", "numpy", "PIL", "sqlalchemy"}
        assert heavy.intersection(second["modules"]) == set()

        pid = await home.sandbox_pid("gadget")
        template.kill()
        await eventually(lambda: template_of(home) is None)
        await kit.run(home, "save", colour="green")
        assert await home.sandbox_pid("gadget") == pid

        await kill(home, "gadget")
        await home.entry("gadget")
        assert (await kit.run(home, "look"))["saved"] == {"colour": "green"}
        assert (await keeper_of(home, "gadget")).parent() == template_of(home)
        await home.wait_for_log(
            "Sandbox gadget crashed: it was ended by another program"
        )
        assert "blocking call" not in home.log


async def test_a_heavy_component_is_shared_where_a_sandbox_imports_it(kit):
    async with kit.home("dice", "meter", configuration="dice:") as home:
        assert "sqlalchemy" in (await roll(home))["modules"]


async def test_an_idle_sandbox_stops_and_a_cold_one_is_not_forked(kit):
    options = """
sandbox:
  group_per_integration: true
  groups:
    moon: {idle_seconds: 1}
    dice: {idle_seconds: 1, cold_start: true}
dice:
"""

    async def has_stopped():
        return (await group(home, "moon"))["state"] == "stopped"

    async with kit.home("dice", sandboxes={}, configuration=options) as home:
        [form] = await home.flow("moon")
        child = psutil.Process(await home.sandbox_pid("moon"))
        await asyncio.sleep(2)
        [created] = await home.continue_flow(form, {})
        await asyncio.sleep(2)
        assert await home.sandbox_pid("moon") == child.pid

        entry_id = created["result"]["entry_id"]
        await home.request("DELETE", f"/api/config/config_entries/entry/{entry_id}")
        await eventually(has_stopped)
        assert not child.is_running()

        await home.flow("moon", {})
        await home.entry("moon")
        assert await home.sandbox_pid("moon") != child.pid
        assert (await group(home, "moon"))["crashes"] == 0
        assert (await keeper_of(home, "dice")).ppid() == home.pid


async def test_a_template_with_a_thread_is_not_used(kit, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text(
        "import sys, threading\n"
        f"if {TEMPLATE!r} in sys.orig_argv:\n"
        "    threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
    )
    async with kit.home("gadget", env={"PYTHONPATH": str(site)}) as home:
        await kit.add_gadget(home)

        assert (await keeper_of(home, "gadget")).ppid() == home.pid
        await home.wait_for_log("their template cannot be used: it has 2 threads")


async def test_a_template_that_hangs_is_passed_over(kit):
    async with kit.home("gadget") as home:
        await kit.add_gadget(home)
        (template := template_of(home)).suspend()

        await kill(home, "gadget")

        await home.entry("gadget")
        assert (await keeper_of(home, "gadget")).ppid() == home.pid
        assert not template.is_running()
