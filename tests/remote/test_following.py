"""A real client with other code than main's updates itself, and runs a sandbox."""

from pathlib import Path
import shutil
import sys

import psutil
from tests.support.containers import (
    WITHOUT_LANDLOCK,
    leave_writable,
    reach,
    volume,  # noqa: F401
    with_the_containers_capabilities,
)
from tests.support.installs import OFFLINE, run

import sandbox_client
from sandbox_testing import eventually


async def test_a_client_takes_mains_code(far_away, kit, volume):  # noqa: F811
    """In a read-only container without Landlock, where it is hardest."""
    other = volume.with_name("other") / "sandbox_client"
    shutil.copytree(Path(sandbox_client.__file__).parent, other)
    (other / "of_another_release.py").touch()
    cache = Path(run(sys.executable, "-m", "uv", "cache", "dir").strip())
    env = OFFLINE | WITHOUT_LANDLOCK | {"UV_CACHE_DIR": str(volume / "empty")}
    env["PYTHONPATH"] += f":{other.parent}"
    host = far_away.host()
    host.run("mount", "--bind", cache, cache)
    leave_writable(host, volume)

    async def outdated():
        issues = (await kit.issues(home)).values()
        return [each for each in issues if "outdated" in each["translation_key"]]

    async with far_away.home("prowler", configuration="prowler:") as home:
        code = (await home.ws("sandbox/pair", group="prowler"))["code"]
        before = with_the_containers_capabilities()
        client = host.client(home, "prowler", code, keep=volume, env=env, before=before)
        [issue] = await eventually(outdated, 90)
        assert "homeassistant" in str(issue["translation_placeholders"])

        client.env["UV_CACHE_DIR"] = str(cache)
        client.start()
        await eventually(lambda: "Starting the update" in client.output, 300)
        assert (await client.running(home))["confinement"] == "seccomp"
        assert await outdated() == []
        current = (volume / "environments/current").resolve()
        [module] = current.glob("lib/*/site-packages/sandbox_client/__main__.py")
        paths = {"key": volume / "key.json", "client": module, "new": volume / "new"}
        assert await reach(home, **paths) == ({"client"}, set())

        assert await client.stop() == 0
        client.start()
        await client.running(home)
        assert (
            psutil.Process(client.process.pid).cmdline()[0] == f"{current}/bin/python"
        )
        assert client.output.count("Starting the update") == 1
        assert {each.resolve() for each in current.parent.iterdir()} == {current}
