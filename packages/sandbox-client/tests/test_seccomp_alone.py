"""A machine with neither Landlock nor namespaces."""

import os
from pathlib import Path
import sys

import pytest

from .mains import NOBODY, Main, can_run_as
from .test_keeper import ALLOWED, reached_sockets

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

# The test's files are readable by all, as most of Home Assistant's are.
READING = {
    *("read secrets", "read through a link", "list main's stores", "read other code"),
    "read another group",
}
ON_PROCESSES = {
    *("trace main", "signal main", "signal main's group", "signal main by descriptor"),
    *("limit main", "slow main down", "read through its parent"),
}
ON_SOCKETS = {"connect to a socket", "connect to an abstract one", "send to a socket"}
ON_MEMORY = {"read main's environment", "open main's memory", "read through /proc"}


@pytest.fixture
def as_root(stack):
    if not can_run_as(NOBODY):
        pytest.skip("This takes root, and a Python that others can run")
    return Main(stack, "seccomp", None)


def test_a_user_of_its_own_changes_nothing_of_mains(as_root):
    worked, _ = as_root.explore()

    # This one changes nothing, so the kernel lets anyone do it.
    assert worked == ALLOWED | READING | {"change an owner"}
    assert as_root.started.has_own_user
    assert "Function not implemented" in as_root.started.reason
    assert "namespaces failed (Operation not permitted)" in as_root.started.reason
    assert Path(as_root.policy.home).stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("obstacle", ["closed folder", "grant", "no capabilities"])
def test_a_user_that_could_not_work_is_not_taken(as_root, obstacle):
    if obstacle == "closed folder":
        as_root.config.chmod(0o700)
    elif obstacle == "grant":
        (as_root.root / "media").chmod(0o755)
    else:
        as_root.environment["CAPABILITIES"] = "0"

    worked, _ = as_root.explore()

    assert not as_root.started.has_own_user
    assert worked >= ALLOWED
    assert not worked & (ON_PROCESSES | ON_SOCKETS | ON_MEMORY)


def test_an_installer_is_another_user_than_its_group(as_root):
    owners = set()
    for as_root.policy.is_installer in (False, True):
        as_root.start("crash")
        owners.add(Path(as_root.policy.home).stat().st_uid)

    assert len(owners - {0}) == 2


def test_a_file_with_a_second_name_is_not_handed_over(as_root):
    os.link(secrets := as_root.config / "secrets.yaml", f"{as_root.policy.home}/hard")

    assert as_root.start("crash").has_own_user
    assert secrets.stat().st_uid == 0


def test_the_network_and_sockets_are_closed_for_any_user(stack, user):
    main = Main(stack, "seccomp", user)
    main.policy.network = False

    worked, _ = main.explore()

    assert ALLOWED - worked == {"use the network"}
    assert not worked & (ON_PROCESSES | ON_SOCKETS | ON_MEMORY)
    assert reached_sockets(main) == []


def test_it_is_not_enough_where_confinement_is_required(stack):
    main = Main(stack, "seccomp", None)
    main.policy.is_mandatory = True

    assert main.start("escape").pid == 0
    assert main.keeper.communicate()[1].startswith(
        "Confinement is required, but landlock failed"
    )
