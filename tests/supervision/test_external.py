"""A client that has a virtual environment of its own: the one of the Docker image."""

import asyncio
from dataclasses import dataclass
import json
import os
from pathlib import Path
import shutil
import signal
import socket
import subprocess
import sys
from tempfile import TemporaryDirectory

from dockerfile_parse import DockerfileParser
import psutil
import pytest
from tests.support.containers import (
    WITH_ANY_MECHANISM,
    WITHOUT_LANDLOCK,
    leave_writable,
    reach,
    volume,  # noqa: F401
    with_the_containers_capabilities,
)
from tests.support.installs import (
    CHECKOUT,
    OFFLINE,
    client,
    installed,
    remote_service,
    run,
)
from tests.support.lan import MAIN

from sandbox_testing import Home, eventually


@dataclass
class Image:
    root: Path
    command: list
    user: int

    @property
    def python(self):
        return Path(self.command[0])


@pytest.fixture(scope="module")
def image():
    """Carry out the Dockerfile's steps, with a folder in place of the root."""
    with (CHECKOUT / "docker/Dockerfile").open("rb") as file:
        steps = DockerfileParser(fileobj=file).structure
    with TemporaryDirectory() as name:
        (root := Path(name)).chmod(0o755)
        variables = OFFLINE | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
        found, folder = {}, root
        for step in steps:
            value = step["value"].replace("/opt/", f"{root}/opt/")
            found[step["instruction"]] = value
            match step["instruction"]:
                case "ARG":
                    variables.update([value.split("=")])
                case "WORKDIR":
                    (folder := root / value[1:]).mkdir()
                case "COPY" if not value.startswith("--from"):
                    source, target = value.split()
                    (folder / target).parent.mkdir(exist_ok=True)
                    run("cp", "-R", CHECKOUT / source, folder / target)
                case "RUN":
                    run("sh", "-c", value, cwd=folder, env=variables)
        # The last stage has only what it copies.
        shutil.rmtree(folder)
        command = json.loads(found["ENTRYPOINT"]) + json.loads(found["CMD"])
        image = Image(root, command, os.geteuid() or int(found["USER"].split(":")[0]))
        assert installed(image.python) == {"sandbox_client", "sandbox_protocol"}
        yield image


def as_user(image):
    """Return how to run the client as the image's user, who is never root."""
    options = {} if os.geteuid() else {"user": image.user, "group": image.user}
    try:
        subprocess.run([image.python, "-c", ""], cwd="/", check=True, **options)
    except OSError, subprocess.CalledProcessError:
        pytest.skip("No other user can run this interpreter")
    return options


async def state_is(kit, home, state):
    async def is_so():
        return (await kit.group(home, "remote"))["state"] == state

    await eventually(is_so, 90)


async def test_the_image_serves_an_external_group(kit, image, index):
    index.add_wheel("needy_library", "1.0", "GREETING, BUILD = 'hello', None")
    # Longer than a socket's path may be.
    config_dir = image.root / ("long-" * 20)
    home = Home(
        config_dir,
        sandboxes={"gadget": "remote", "needy": "remote"},
        custom_components=[kit.components / "gadget", kit.components / "needy"],
        configuration=f"""
homeassistant:
  auth_mfa_modules: []
sandbox:
  groups:
    remote: {{external: true, user: {image.user}}}
""",
        skip_pip=False,
    )
    private, log = config_dir / "sandbox/remote", kit.directory / "client.log"
    command = [each.replace("/data", str(private)) for each in image.command]
    (config := image.root / "uv.toml").touch()
    options = as_user(image) | {"env": index.env | {"UV_CONFIG_FILE": str(config)}}

    async with home:
        # A container would see none of this.
        for name in ("custom_components", ".storage"):
            (config_dir / name).chmod(0o700)
        await state_is(kit, home, "waiting")
        assert "waiting_remote" in await kit.issues(home)
        if os.geteuid() == 0:
            await assert_root_is_refused(private)
        async with client(*command, "--name=other", log=log, **options) as stranger:
            assert await asyncio.wait_for(stranger.wait(), 60) == 1
        assert "The client is for group other, not for remote" in log.read_text()
        await state_is(kit, home, "waiting")
        issue = (await kit.issues(home))["waiting_remote"]
        assert "is for group other" in issue["translation_placeholders"]["cause"]

        async with client(*command, log=log, **options) as first:
            await state_is(kit, home, "running")
            assert not (private / "sandbox.sock").exists()
            assert await kit.issues(home) == {}
            child = psutil.Process(await kit.main_job(home))
            assert (child.ppid(), child.uids().real) == (first.pid, image.user)
            assert (await kit.group(home, "remote"))["confinement"] == "external"
            await kit.run(home, "write_file", name="gadget.txt")
            assert (private / "gadget.txt").read_text() == "kept"

            await home.flow("needy")
            await home.wait_for_state("needy.library", "hello")
            assert not (config_dir / ".cache/sandbox/remote").exists()
            await home.flow("sandbox", {})
            memory = await eventually(
                lambda: home.state("sensor.sandbox_remote_memory")
            )
            assert float(memory["state"]) > 50

            await home.restart()
            assert await kit.saved(home) == 42
            await kit.run(home, "save", delay=3600, answer=43)
        assert first.returncode == 0
        await state_is(kit, home, "waiting")

        async with client(*command, log=log, **options):
            assert await kit.saved(home) == 43
            assert (await kit.group(home, "remote"))["crashes"] == 0


async def test_the_image_serves_a_remote_group(far_away, image, volume):  # noqa: F811
    """With the compose file's words, as its user and as that of the systemd unit."""
    leave_writable(host := far_away.host(), volume)
    root, user = with_the_containers_capabilities(), ["setpriv", "--bounding-set=-all"]
    user += ["--reuid=10001", "--regid=10001", "--clear-groups"]
    paths = {
        "key": volume / "key.json",
        "client": image.root / "opt/sandbox/pyvenv.cfg",
    }

    async with far_away.home("prowler", configuration="prowler:") as home:
        code = (await home.ws("sandbox/pair", group="prowler"))["code"]
        url = f"ws://{MAIN}:{home.port}"
        service = remote_service(GROUP="prowler", URL=url, PAIR=code)
        entry_point = image.command[: image.command.index("--name")]
        command, probe = (
            [
                each.replace("/keep", str(volume)).replace(
                    "/opt/", f"{image.root}/opt/"
                )
                for each in words
            ]
            for words in (service["command"], service["healthcheck"]["test"][1:])
        )
        remote = host.client(home, "prowler", None, keep=volume, before=["true"])

        for words, env, mechanisms in (
            (root, WITH_ANY_MECHANISM, ("landlock", "seccomp")),
            (root, WITHOUT_LANDLOCK, ("seccomp",)),
            (user, {"HASS_SANDBOX_CONFINEMENT": "namespaces"}, ("namespaces",)),
        ):
            if words is user:
                run("chown", "-R", "10001:10001", volume)
            remote.words = [*words, *entry_point, *command]
            remote.env = service["environment"] | env
            remote.start()
            assert (await remote.running(home))["confinement"] in mechanisms
            assert await reach(home, **paths) == ({"client"}, set())
            assert host.run(*words, *probe) == "connected\n"
            assert await remote.stop() == 0
        assert "Error in sitecustomize" not in remote.output


async def assert_root_is_refused(private):
    """The socket's mode does not keep root out, so this is main's own check."""
    folder = os.open(private, os.O_RDONLY)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(f"/proc/self/fd/{folder}/sandbox.sock")
        connection.settimeout(20)
        assert await asyncio.to_thread(connection.recv, 1) == b""
    os.close(folder)


async def test_a_group_names_another_interpreter(kit, image):
    yaml = f"sandbox:\n  groups:\n    gadget:\n      python: {image.python}\n"
    yaml += "    moon:\n      python: /nowhere/python\n"
    groups = {"gadget": "gadget", "moon": "moon"}
    async with kit.home("gadget", sandboxes=groups, configuration=yaml) as home:
        pid = await kit.main_job(home)
        [refused] = await home.flow("moon")

        assert str(image.root) in Path(f"/proc/{pid}/maps").read_text()
        assert "PYTHONPATH" not in psutil.Process(pid).environ()
        assert (await kit.group(home, "gadget"))["confinement"] != "none"
        assert "/nowhere/python" in refused["description_placeholders"]["cause"]


async def test_a_client_that_hangs_is_replaced(kit):
    yaml = "sandbox:\n  groups:\n    remote: {external: true, hang_seconds: 2}\n"
    home = kit.home("gadget", sandboxes={"gadget": "remote"}, configuration=yaml)
    url = f"--url=unix://{home.config_dir}/sandbox/remote/sandbox.sock"
    command = (sys.executable, "-m", "sandbox_client", "--name=remote", url)
    # It starts first, when not even the folder is there.
    async with client(*command, log=kit.directory / "client.log"), home:
        await state_is(kit, home, "running")
        await kit.add_gadget(home)
        os.kill(pid := await home.sandbox_pid("gadget"), signal.SIGSTOP)

        await kit.replaced(home, pid)
        assert not psutil.pid_exists(pid)
        await home.wait_for_log("its event loop was blocked")
