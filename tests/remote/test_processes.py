"""A group's processes on another machine: the same keeper, limits and faults."""

import asyncio
from contextlib import asynccontextmanager
import json
import os
from pathlib import Path
import subprocess
import sys

import psutil
from tests.conftest import MECHANISM
from tests.supervision.test_faults import BLOCKED, KILLED, SEGFAULT, commit, crash

from sandbox_host.model import limits
from sandbox_testing import eventually

YARD = {"vandal": "yard", "gadget": "yard"}


def options(group, **settings):
    return f"sandbox: {json.dumps({'groups': {group: settings}})}\n"


async def group_when(kit, home, name, **wanted):
    async def is_so():
        group = await kit.group(home, name)
        return wanted.items() <= group.items() and group

    return await eventually(is_so, 90)


async def test_a_process_is_replaced_and_ends_with_its_client(far_away, kit):
    # A loaded machine may take longer to stop a process, or to bring a client back.
    far_away.set_limits(RESUME_BEATS=1000, LEAVING_SECONDS=60, AGENT_STOP_SECONDS=80)
    async with far_away.home("gadget") as home:
        host = far_away.host()
        # A home folder lets no other user in, and the command may name it in short.
        (folder := host.directory / "pi").mkdir(0o700)
        short = ("env", f"--chdir={folder}")
        code = (await home.ws("sandbox/pair", group="gadget"))["code"]
        client = host.client(home, "gadget", code, keep=folder / "keep", before=short)
        client.words[client.words.index(client.keep)] = "keep"
        client.start()
        group = await client.running(home)
        assert group["pid"] is None
        assert group["machine"] | {"pid": 0} == {
            "name": "shed",
            "address": host.address,
            "status": "connected",
            "pid": 0,
        }

        child = psutil.Process(await kit.main_job(home))
        template = child.parent().parent()
        assert "sandbox_client.launch.template" in template.cmdline()
        assert template.ppid() == client.process.pid
        assert Path(child.cwd()) == folder / "keep/sandbox/gadget"

        await home.flow("sandbox", {})

        async def memory():
            sensor = "sensor.sandbox_gadget_memory"
            await home.call("homeassistant.update_entity", entity_id=sensor)
            return (await home.state(sensor))["state"].replace(".", "").isdigit()

        await eventually(lambda: home.state("sensor.sandbox_gadget_memory"))
        await eventually(memory)

        # What is unsaved is saved when either end is told to stop.
        await kit.run(home, "save", delay=3600, answer=43)
        kit.set_limit(home, "GRACE_SECONDS", 300)
        await home.restart()
        assert await kit.saved(home) == 43
        await kit.run(home, "save", delay=3600, answer=44)
        assert await client.stop() == 0
        await group_when(kit, home, "gadget", state="waiting", crashes=0)
        assert not template.is_running()
        client.start()
        assert await kit.saved(home) == 44
        await group_when(kit, home, "gadget", state="running", is_recovering=False)

        await kit.run(home, "spawn")
        below = psutil.Process(client.process.pid).children(recursive=True)
        assert "sleep" in [each.name() for each in below]
        pid = await home.sandbox_pid("gadget")
        client.kill()
        await eventually(lambda: not any(map(is_alive, below)))
        await group_when(kit, home, "gadget", state="reconnecting")
        held = asyncio.create_task(kit.run(home, "note", value="held"))
        client.start()
        await held
        assert (await kit.run(home, "look"))["notes"].count("held") == 1
        assert await home.sandbox_pid("gadget") != pid
        assert (await kit.group(home, "gadget"))["crashes"] == 0


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_faults_are_named_as_they_are_here(far_away, kit):
    yaml = options("yard", hang_seconds=2, files=100)
    async with far_away.home(*YARD, sandboxes=YARD, configuration=yaml) as home:
        await far_away.host().pair(home, "yard")
        await home.flow("vandal")
        await kit.add_gadget(home)

        said = await crash(home, "segfault")
        assert said.startswith(f"{SEGFAULT}, in vandal\nIts stacks:")
        said = await crash(home, "block_loop")
        assert said.startswith(BLOCKED)
        assert "in block_loop" in said
        await home.call("sandbox.restart", integration="vandal")
        assert "(No more)" in await crash(home, "exit_politely")
        assert "its limit (files) is 100" in await crash(home, "leak_files")

        # Nobody can be blamed for these, and at home the two would be parted.
        await home.call("sandbox.restart", integration="vandal")
        for _ in range(limits.CRASH_BUDGET):
            assert (await crash(home, "vanish")).startswith(KILLED)
        await group_when(kit, home, "yard", state="failed")
        assert list((await home.ws("sandbox/info"))["groups"]) == ["yard"]
        await home.call("sandbox.restart", integration="vandal")
        await home.entry("vandal", timeout=90)
        assert await commit(home, "jot", text="back") == "back"


async def test_no_process_runs_that_could_read_the_key(far_away, kit):
    host = far_away.host()
    (shared := host.directory / "shared").mkdir()
    keep = host.directory / "gadget"
    yaml = options("gadget", write_paths=[str(shared), "www"], cold_start=True)
    async with far_away.home("gadget", configuration=yaml) as home:
        code = (await home.ws("sandbox/pair", group="gadget"))["code"]
        client = host.client(home, "gadget", code, env={MECHANISM: "none"})
        await group_when(kit, home, "gadget", state="failed")
        await eventually(lambda: "could read this machine's key" in home.log)

        client.env = {}
        shared.rmdir()
        for target, why in ((keep, "own folder"), (sys.prefix, "client's code")):
            await client.stop()
            shared.symlink_to(target)
            client.start()
            await eventually(lambda why=why: why in home.log, 90)
            await group_when(kit, home, "gadget", state="failed")
            shared.unlink()

        await client.stop()
        shared.mkdir()
        client.start()
        child = psutil.Process((await client.running(home))["machine"]["pid"])
        assert child.parent().ppid() == client.process.pid


async def test_requirements_come_from_the_clients_own_index(far_away, kit, index):
    index.add_wheel("needy_library", "1.0", "GREETING, BUILD = 'hello', None")
    host = far_away.host()
    (served := host.directory / "index").mkdir()
    for name, content in index.files.items():
        (served / name).write_bytes(content)
    server = [sys.executable, "-m", "http.server", "-b127.0.0.1", f"-d{served}", "8099"]
    (config := host.directory / "uv.toml").write_text(
        'no-index = true\nfind-links = ["http://127.0.0.1:8099/"]\n'
    )
    async with (
        serving([*host.there, *server], host),
        far_away.home("needy", skip_pip=False) as home,
    ):
        unset = [f"--unset={each}" for each in os.environ if each.startswith("UV_")]
        before = ("env", *unset, f"UV_CONFIG_FILE={config}")
        client = await host.pair(home, "needy", before=before)
        await home.flow("needy")

        state = await home.wait_for_state("needy.library", "hello", timeout=90)
        assert state["attributes"]["could"] == ["open a socket"]
        assert list(client.keep.glob(".cache/sandbox/needy/*/needy_library.py"))
        assert not (home.config_dir / ".cache/sandbox/needy").exists()
        temp = client.keep / ".cache/sandbox.temp/needy"
        await eventually(lambda: [*temp.iterdir()] == [temp / "child"])


@asynccontextmanager
async def serving(words, host):
    server = await asyncio.create_subprocess_exec(*words, stderr=subprocess.DEVNULL)
    try:
        await eventually(lambda: ":1FA3 " in host.run("cat", "/proc/net/tcp"))
        yield
    finally:
        server.kill()
        await server.wait()
