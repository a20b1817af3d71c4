"""A machine that is slow, or has run out of something. Neither is a crash."""

import asyncio
from contextlib import suppress
from itertools import count
import os
import signal
import subprocess

from tests.supervision.test_faults import run_with_own_mounts

from sandbox_host.model.const import TEMP_FOLDER
from sandbox_testing import CommandError, eventually

# With the flag, the start of `gadget` works and works, and that of `dice` sleeps.
SLOW_SITE = """
import os, sys, time
while "--name=gadget" in sys.orig_argv and os.path.exists({flag!r}):
    pass
while "--name=dice" in sys.orig_argv and os.path.exists({flag!r}):
    time.sleep(1)
"""
SLOW_OPTIONS = """
sandbox:
  groups:
    gadget: {ready_seconds: 5, cold_start: true}
    dice: {ready_seconds: 2, cold_start: true}
"""
# With the flag, the machine has no process left for a keeper or a child.
SHORT_SITE = """
import errno, os, sys
def refuse(event, _):
    if event == "os.fork" and os.path.exists({flag!r}):
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))
if any("sandbox_client" in each for each in sys.orig_argv):
    sys.addaudithook(refuse)
"""


def with_site(tmp_path, code):
    """Return an environment in which each Python runs this code, and its flag."""
    (site := tmp_path / "site").mkdir()
    flag = tmp_path / "flag"
    (site / "sitecustomize.py").write_text(code.format(flag=str(flag)))
    return {"PYTHONPATH": str(site)}, flag


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


async def test_a_slow_start_is_waited_for_and_a_stuck_one_is_not(kit, tmp_path):
    env, flag = with_site(tmp_path, SLOW_SITE)
    async with kit.home("gadget", "dice", configuration=SLOW_OPTIONS, env=env) as home:
        await kit.add_gadget(home)
        await kit.run(home, "save", answer=42)
        await home.stop()
        append(home.config_dir / "configuration.yaml", "dice:")
        kit.set_limit(home, "LOAD_SECONDS", 1)
        flag.touch()

        await home.start()

        # Three starts of `dice` are longer than the time that `gadget` has for one.
        async def has_failed():
            return (await kit.group(home, "dice"))["state"] == "failed"

        await eventually(has_failed, 90)
        issues = await kit.issues(home)
        cause = issues["held_back"]["translation_placeholders"]["cause"]
        assert cause == "`it made no progress in starting for 2 s`"
        assert "still starting" in (await home.entry("gadget", "setup_retry"))["reason"]
        assert (await kit.group(home, "gadget"))["state"] == "starting"

        flag.unlink()

        assert await kit.saved(home) == 42
        await home.sandbox_pid("gadget")
        assert (await kit.group(home, "gadget"))["crashes"] == 0


def fill(disk):
    with suppress(OSError):
        for number in count():
            (disk / f"filler{number}").touch()


async def test_a_start_waits_for_what_the_machine_lacks(kit, tmp_path, request):
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m,nr_inodes=32", "tmpfs"]
    if "HAS_OWN_MOUNTS" not in os.environ:
        await asyncio.to_thread(run_with_own_mounts, request, [*mount, tmp_path])
        return
    (disk := kit.directory / "home" / TEMP_FOLDER).mkdir(parents=True)
    await asyncio.to_thread(subprocess.check_call, [*mount, disk])
    fill(disk)

    async def told():
        issues = (await kit.issues(home)).items()
        return {name: issue["translation_key"] for name, issue in issues}

    async def roll():
        with suppress(CommandError):
            return await home.call("dice.roll", return_response=True)

    env, flag = with_site(tmp_path, SHORT_SITE)
    async with kit.home("gadget", "dice", configuration="dice:", env=env) as home:
        assert await told() == {"shortage_dice": "no_space"}
        assert (await kit.group(home, "dice"))["state"] == "waiting"

        for each in disk.glob("filler*"):
            each.unlink()
        await eventually(roll)
        assert await told() == {}
        assert (await kit.group(home, "dice"))["crashes"] == 0

        # A group that has run before needs no space to start.
        await kit.add_gadget(home)
        await kit.run(home, "save", answer=42)
        pid = await home.sandbox_pid("gadget")
        (left := disk / "gadget/child/left").touch()
        fill(disk)
        os.kill(pid, signal.SIGKILL)
        pid = await kit.replaced(home, pid)
        assert not left.exists()
        assert "gadget cannot start" not in home.log

        flag.touch()
        os.kill(pid, signal.SIGKILL)
        assert await eventually(told) == {"shortage_gadget": "no_processes"}
        assert (await kit.group(home, "gadget"))["state"] == "waiting"
        assert "too many" in (await home.entry("gadget", "setup_retry"))["reason"]

        flag.unlink()
        assert await kit.saved(home) == 42
        assert await told() == {}
        assert (await kit.group(home, "gadget"))["crashes"] == 2
        assert "template cannot be used" not in home.log
        assert "blocking call" not in home.log
