"""Landlock as Linux 5.13 to 5.18 have it, which lets no file change its folder.

A newer kernel keeps to that rule for a process that asks for the first version's
rights, as the keepers here do.
"""

import asyncio
from pathlib import Path
import sys

import pytest
from tests.support.package_index import index  # noqa: F401

from .mains import Main
from .test_keeper import ALLOWED

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")


@pytest.fixture
def main(stack, user):
    main = Main(stack, "landlock", user)
    main.environment["LANDLOCK_VERSION"] = "1"
    return main


def test_a_child_can_do_its_work_and_nothing_else(main):
    assert main.explore()[0] == ALLOWED


def test_without_the_broker_no_file_changes_its_folder(main):
    main.environment["LANDLOCK_BROKER"] = "off"

    assert ALLOWED - main.explore()[0] == {"rearrange its files"}


def test_a_rename_that_a_signal_interrupts_succeeds(main):
    main.start("rename_among_signals")

    assert main.keeper.communicate() == ("", "")
    assert main.keeper.returncode == 0


@pytest.mark.parametrize("broker", ["on", "off"])
async def test_a_wheel_and_a_build_are_installed(stack, index, broker):  # noqa: F811
    index.add_wheel("words", "1.0", "")
    index.add_sdist("built", "1.0", "", secret="/none", outside="/none")
    main = Main(stack, "landlock", None)
    main.environment = index.env | {"LANDLOCK_VERSION": "1", "LANDLOCK_BROKER": broker}
    main.policy.read_paths.append(index.env["UV_CONFIG_FILE"])
    main.policy.links = True
    main.allowed.add((index.server.host, index.server.port))

    main.start("install", "words", "built")
    _, errors = await asyncio.to_thread(main.keeper.communicate)

    installed = {each.name for each in Path(main.policy.home).glob("*.py")}
    if broker == "on":
        assert (errors, installed) == ("", {"words.py", "built.py", "needy_build.py"})
    else:
        assert ("os error 18" in errors, installed) == (True, set())
