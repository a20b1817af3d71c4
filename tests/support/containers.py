"""What deploy/compose.yaml gives a client, without a container engine."""

from pathlib import Path
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest
from tests.support.installs import remote_service
from tests.support.servers import find

from sandbox_client.confinement import users
from sandbox_testing import eventually

WITH_ANY_MECHANISM = {"HASS_SANDBOX_CONFINEMENT": ""}
WITHOUT_LANDLOCK = WITH_ANY_MECHANISM | {
    "PYTHONPATH": str(Path(__file__).parents[1] / "raspberry_pi"),
    "CAPABILITIES": str(users._TO_KEEP_A_USER),
}


@pytest.fixture
def volume():
    """An empty folder, open to all as a cluster's may be, and on no private path."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        (folder := Path(name, "keep")).mkdir()
        folder.chmod(0o777)
        yield folder


def with_the_containers_capabilities():
    """Return the words that run a command with those alone."""
    other = [find("setpriv"), "--reuid=60600", sys.executable, "-c", ""]
    if subprocess.run(other, cwd="/", check=False).returncode:
        pytest.skip("No other user can run this interpreter")
    added = remote_service(GROUP="any", URL="any")["cap_add"]
    kept = "".join(f",+{each.lower()}" for each in added)
    return [find("setpriv"), "--inh-caps=-all", f"--bounding-set=-all{kept}"]


def leave_writable(host, folder):
    """Make a host's root file system read-only, except for one folder."""
    host.run(find("mount"), "--bind", folder, folder)
    host.run(find("mount"), "-o", "remount,bind,ro", "/")


async def reach(home, **paths):
    """Return which of these files `prowler` reads, and which it writes."""

    async def is_set_up():
        return "prowler" in await home.ws("get_services")

    await eventually(is_set_up, 90)
    paths = {name: str(path) for name, path in paths.items()}
    seen = await home.call("prowler.look", return_response=True, paths=paths, url="")
    assert "HASS_SANDBOX_PAIR" not in seen["environment"]
    return paths.keys() & seen["reads"], paths.keys() & seen["writes"]
