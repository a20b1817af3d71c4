"""Confinement in a real home. The client's `test_keeper.py` tries every way out."""

import sys

import probatio
import pytest

from sandbox_host import CONFIG_SCHEMA
from sandbox_host.cli import status
from sandbox_testing import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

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
    env = {"HASS_SANDBOX_CONFINEMENT": mechanism, "SUPERVISOR_SECRET": "1"}
    configuration = GRANTS.format(network=network)
    async with lay_out(
        kit.home("prowler", env=env, configuration=configuration)
    ) as home:
        if (await group(home, "prowler"))["confinement"] == "none":
            pytest.skip(f"This machine does not offer {mechanism}")

        seen = await look(home)

        assert seen["reads"] == ["code", "media", "private", "temp", "www"]
        assert seen["writes"] == ["private", "temp", "www"]
        assert "SUPERVISOR_SECRET" not in seen["environment"]
        assert seen["status"] == (401 if network else None)
        assert (await group(home, "prowler"))["confinement"] == mechanism
        assert f"Sandbox prowler is confined by {mechanism}" in status(home.config_dir)
        assert await kit.issues(home) == {}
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

        await home.stop()
        path = home.config_dir / "configuration.yaml"
        text = path.read_text().replace(
            "sandbox:", "sandbox: {require_confinement: on}"
        )
        path.write_text(text)
        await home.start()

        issue = (await eventually(lambda: kit.issues(home)))["failed_prowler"]
        assert "Confinement is required" in issue["translation_placeholders"]["cause"]
        assert "confined" not in status(home.config_dir)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"memory": 10}, "at least 200"),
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
