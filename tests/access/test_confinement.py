"""Confinement in a real home. The client's `test_keeper.py` tries every way out."""

from contextlib import suppress
import json
import os
from pathlib import Path
import sys
from tempfile import TemporaryDirectory

import probatio
import pytest
from tests.admin.test_ui import add_sandbox
from tests.lifecycle.test_requirements import PLAIN
from tests.support.panel import refusal, set_options

from sandbox_host import CONFIG_SCHEMA
from sandbox_host.admin.cli import status
from sandbox_host.util.phrases import english
from sandbox_protocol.processes.environment import (
    child_environment,
    installer_environment,
)
from sandbox_testing import CommandError, Home, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

NO_OFFLINE = "Turning the network off takes confinement"
GRANTS = """
prowler:
sandbox:
  groups:
    prowler:
      network: {network}
      read_paths: media
      write_paths: [www]
"""


async def group(home, name):
    return (await home.ws("sandbox/info"))["groups"][name]


async def look(home):
    config = home.config_dir
    paths = {
        "secrets": config / "secrets.yaml",
        "auth": config / ".storage/auth",
        "stores": config / ".storage/sandbox/prowler/key",
        "host": config / "custom_components/sandbox/boot.py",
        "neighbour": config / "sandbox/other/file",
        "main": f"/proc/{home.pid}/environ",
        "private": "file",
        "media": "media/song",
        "www": "www/picture",
    }
    return await home.call(
        "prowler.look",
        return_response=True,
        paths={name: str(path) for name, path in paths.items()},
        url=f"{home.url}/api/",
    )


def lay_out(home):
    names = "secrets.yaml .storage/sandbox/prowler/key sandbox/other/file media/song"
    for name in (*names.split(), "www/picture"):
        (path := home.config_dir / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return home


@pytest.mark.parametrize(
    ("mechanism", "network"), [("landlock", False), ("namespaces", True)]
)
async def test_a_child_reaches_what_it_is_given(kit, mechanism, network):
    async def gaps_with_secrets():
        issues = await kit.issues(home)
        assert issues.keys() <= {"gaps_prowler"}
        return "reading secrets.yaml" in str(issues) and str(issues)

    env = {"HASS_SANDBOX_CONFINEMENT": mechanism, "SUPERVISOR_SECRET": "1"}
    configuration = GRANTS.format(network=network)
    async with lay_out(
        kit.home("prowler", env=env, configuration=configuration)
    ) as home:
        if (await group(home, "prowler"))["confinement"] in ("seccomp", "none"):
            pytest.skip(f"This machine does not offer {mechanism}")

        seen = await look(home)

        assert seen["reads"] == ["code", "media", "private", "temp", "www"]
        assert seen["writes"] == ["private", "temp", "www"]
        assert "SUPERVISOR_SECRET" not in seen["environment"]
        assert seen["status"] is None
        await kit.grant(home, "prowler", connect=f"127.0.0.1:{home.port}")
        assert (await look(home))["status"] == (401 if network else None)
        assert (await group(home, "prowler"))["confinement"] == mechanism
        assert f"Sandbox prowler is confined by {mechanism}" in status(home.config_dir)
        # It has tried to write everywhere. Landlock's refusals show only as errors.
        gaps = await eventually(gaps_with_secrets)
        assert ("writing to" in gaps) is (mechanism == "namespaces")
        pid = await home.sandbox_pid("prowler")

        # A confined process cannot be given more, so the group restarts for that.
        await home.flow("moon", {})
        moon = await home.sandbox_pid("moon")
        steps = await home.flow(
            "filesize", {"file_path": f"{home.config_dir}/www/picture"}
        )
        assert steps[-1]["type"] == "create_entry"
        await home.entry("moon")
        assert await home.sandbox_pid("moon") != moon
        assert (await group(home, "built-in"))["crashes"] == 0
        assert await home.sandbox_pid("prowler") == pid


async def test_without_confinement_the_user_is_told_or_nothing_starts(kit):
    env = {"HASS_SANDBOX_CONFINEMENT": "none"}
    async with lay_out(kit.home("prowler", env=env, configuration="prowler:")) as home:
        assert {"secrets", "auth", "neighbour"} < set((await look(home))["reads"])
        assert (await group(home, "prowler"))["confinement"] == "none"
        assert "is not confined, since it is turned off" in status(home.config_dir)
        assert list(await kit.issues(home)) == ["unconfined"]
        await add_sandbox(home)
        for where in (None, "prowler"):
            cause = await refusal(kit, home, where, network=False)
            assert cause == f"{NO_OFFLINE}, but it is turned off"
        assert (await look(home))["status"] == 401

        await home.stop()
        path = home.config_dir / "configuration.yaml"
        text = path.read_text().replace(
            "sandbox:", "sandbox: {require_confinement: on}"
        )
        path.write_text(text)
        await home.start()

        issue = (await eventually(lambda: kit.issues(home)))["held_back"]
        assert "Confinement is required" in issue["translation_placeholders"]["cause"]
        assert "confined" not in status(home.config_dir)


@pytest.fixture
def open_folder():
    """Return a folder that every user can enter, as /config is."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


async def test_with_seccomp_alone_all_that_remains_holds(kit, index, open_folder):
    index.add_wheel("needy_library", "1.0", "GREETING = BUILD = 'hello'")
    (uv_config := open_folder / "uv.toml").touch()
    home = Home(
        open_folder / "home",
        sandboxes={"prowler": "prowler", "needy": "needy"},
        custom_components=[kit.components / "prowler", kit.components / "needy"],
        configuration=f"{PLAIN}prowler:",
        skip_pip=False,
        env=index.env
        | {
            "HASS_SANDBOX_CONFINEMENT": "",
            "PYTHONPATH": str(Path(__file__).parents[1].joinpath("raspberry_pi")),
            "UV_CONFIG_FILE": str(uv_config),
        },
    )
    async with lay_out(home):
        await add_sandbox(home)
        await home.wait_for_state("sensor.sandbox_prowler_confinement", "seccomp")
        assert (await group(home, "prowler"))["confinement"] == "seccomp"
        assert "prowler is confined only by seccomp" in status(home.config_dir)
        issue = (await kit.issues(home))["unconfined"]
        text = english()["issues"][issue["translation_key"]]["description"]
        assert "landlock failed" in text.format(**issue["translation_placeholders"])
        await home.flow("needy")
        await home.wait_for_state("needy.library", "hello")

        seen = await look(home)
        assert seen["status"] is None
        assert "main" not in seen["reads"]
        assert "secrets" in seen["reads"]
        pid = await home.sandbox_pid("prowler")
        if Path(f"/proc/{pid}").stat().st_uid != os.getuid():
            assert issue["translation_key"] == "files_readable"
            assert "auth" not in seen["reads"]
            # That `www` is in its private folder.
            assert seen["writes"] == ["private", "temp", "www"]
        else:
            assert issue["translation_key"] == "files_open"

        # Only main's user can write there, so the child is that user from now on.
        await set_options(home, "prowler", network=False, write_paths=["www"])

        async def look_again():
            with suppress(CommandError):
                return await look(home)

        seen = await eventually(look_again, 90)
        assert seen["status"] is None
        assert {"private", "www", "secrets"} <= set(seen["writes"])
        assert "main" not in seen["reads"]
        assert (await kit.issues(home))["unconfined"]["translation_key"] == "files_open"


async def test_an_external_group_waits_while_a_setting_cannot_hold(kit):
    yaml = "sandbox:\n  groups:\n    remote: {external: true}\n"
    home = kit.home("gadget", sandboxes={"gadget": "remote"}, configuration=yaml)
    data = {"groups": {"remote": {"network": False}}}
    (home.config_dir / ".storage").mkdir(parents=True, exist_ok=True)
    (home.config_dir / ".storage/sandbox.settings").write_text(
        json.dumps({"key": "sandbox.settings", "version": 1, "data": data})
    )
    door = home.config_dir / "sandbox/remote/sandbox.sock"

    async def is_open():
        return door.is_socket()

    async with home:
        issue = (await eventually(lambda: kit.issues(home)))["waiting_remote"]
        assert "cannot apply network" in issue["translation_placeholders"]["cause"]
        assert not await is_open()

        await add_sandbox(home)
        await set_options(home, "remote")
        await eventually(is_open)
        cause = await refusal(kit, home, network=False)
        assert "cannot apply the default of no network" in cause


def test_the_images_variables_reach_those_who_need_them(monkeypatch):
    image = {
        "LD_PRELOAD": "/usr/local/lib/libjemalloc.so.2",
        "MALLOC_CONF": "background_thread:true",
        "UV_EXTRA_INDEX_URL": "http://127.0.0.1/musllinux-index/",
    }
    for name, value in image.items():
        monkeypatch.setenv(name, value)

    child, installer = child_environment(), installer_environment()

    image["MALLOC_CONF"] += ",background_thread:false"
    assert image.items() <= installer.items()
    assert image.keys() - dict(image.items() & child.items()) == {"UV_EXTRA_INDEX_URL"}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"memory": 10}, "at least 50"),
        ({"memory": "1 GB"}, "expected int"),
        ({"netwrok": False}, "netwrok"),
        ({"read_paths": "."}, "expected a path"),
        ({"read_paths": ["www/../.storage"]}, "without '..'"),
        ({"write_paths": "./custom_components/x"}, "cannot be given custom_components"),
        ({"read_paths": "secrets.yaml"}, "cannot be given secrets.yaml"),
        ({"devices": "ttyUSB0"}, "such as /dev/ttyUSB0"),
    ],
)
def test_bad_settings_are_named(settings, complaint):
    with pytest.raises(probatio.Invalid, match=complaint):
        CONFIG_SCHEMA({"sandbox": {"groups": {"custom": settings}}})
