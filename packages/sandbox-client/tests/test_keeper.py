"""A keeper and its child under each mechanism, with the test as main."""

from concurrent.futures import ThreadPoolExecutor
import os
from pathlib import Path
import select
import signal
import socket
import sys
import time

import psutil
import pytest

from .mains import NOBODY, Main, can_run_as

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

ALLOWED = {
    *("read its code", "read a granted path", "write a granted path", "write at home"),
    *("write a temp file", "move a file home", "import", "load certificates"),
    *("resolve a name", "read its own state", "run a thread", "end its own process"),
    *("make a socket pair", "use the network", "rearrange its files"),
}


def test_a_child_can_do_its_work_and_nothing_else(main):
    worked, _ = main.explore()

    assert worked == ALLOWED


def test_unconfined_the_same_attempts_work(stack):
    main = Main(stack, "none", None)

    worked, tried = main.explore()

    # The machine itself may refuse these.
    doubtful = {
        "trace main",
        "open main's memory",
        "make a namespace",
        "set an attribute",
    }
    assert tried - worked <= doubtful


def test_namespaces_do_without_a_listener_that_is_taken(stack):
    main = Main(stack, "namespaces", None)
    main.start("crash")
    main.environment["LISTENER"] = "taken"
    # A failure is now the test's, and no reason to skip it.
    main.policy.mechanism = ""

    assert main.explore()[0] == ALLOWED


def reached_sockets(main):
    main.start("call_sockets", main.root)
    assert main.keeper.communicate() == ("", "")
    return select.select(main.sockets, [], [], 0)[0]


def test_no_unix_socket_is_reached(main):
    assert reached_sockets(main) == []


def test_unconfined_every_unix_socket_is_reached(stack):
    main = Main(stack, "none", None)

    assert reached_sockets(main) == main.sockets


def test_a_group_can_have_no_network(main):
    main.policy.network = False

    assert main.explore()[0] == ALLOWED - {"use the network"}


def test_the_sessions_of_children_that_start_together_all_give_way(main, stack):
    if not Path("/proc/self/autogroup").exists():
        pytest.skip("This kernel does not share a core between sessions")
    mains = [main, *(Main(stack, main.policy.mechanism, main.user) for _ in "ab")]
    with ThreadPoolExecutor() as pool:
        pids = [each.pid for each in pool.map(lambda e: e.start("escape"), mains)]

    def levels():
        return {Path(f"/proc/{e}/autogroup").read_text().split()[-1] for e in pids}

    for _ in range(600):
        if levels() != {"5"}:
            time.sleep(0.05)
    assert levels() == {"5"}


def test_a_child_has_no_powers_and_gives_way(main):
    started = main.start("escape")
    main.keeper.stdout.readline()

    lines = Path(f"/proc/{started.pid}/status").read_text().splitlines()
    status = dict(line.split(":\t", 1) for line in lines)
    assert (status["NoNewPrivs"], status["Seccomp"]) == ("1", "2")
    assert {int(status[f"Cap{each}"], 16) for each in ("Eff", "Prm", "Amb")} == {0}
    assert Path(f"/proc/{started.pid}/oom_score_adj").read_text() == "500\n"
    child = psutil.Process(started.pid)
    assert child.nice() == min(os.nice(0) + 5, 19)
    is_other = child.uids().real != psutil.Process(main.keeper.pid).uids().real
    assert started.has_own_user is is_other
    if started.mechanism == "namespaces" and not main.user and can_run_as(NOBODY):
        assert is_other
    tasks = Path(f"/proc/{started.pid}/limits").read_text().split("Max processes")[1]
    assert (tasks.split()[:2] == ["2000", "2000"]) is is_other


@pytest.mark.parametrize("is_granted", [True, False])
def test_a_device_needs_a_grant(main, is_granted):
    ours, theirs = os.openpty()
    for each in (ours, theirs):
        main.stack.callback(os.close, each)
    os.fchmod(theirs, 0o666)
    (name := main.root / "port").symlink_to(os.ttyname(theirs))
    if is_granted:
        main.policy.devices.append(f"{main.root}/po*")

    main.start("use_device", name)

    assert main.keeper.wait() == (not is_granted)
    if is_granted:
        assert os.read(ours, 5) == b"hello"


def test_a_device_that_appears_is_reported(stack):
    main = Main(stack, "", None)
    main.policy.devices.append(f"{main.root}/port*")
    main.start("escape")

    (main.root / "port1").symlink_to("/dev/null")

    assert next(main.reports).new_path == f"{main.root}/port1"


@pytest.mark.parametrize("resource", ["memory", "files", "threads", "processes"])
def test_a_leak_is_ended_and_named(stack, resource):
    main = Main(stack, "", None)
    setattr(main.policy.limits, resource, 80)
    main.policy.limits.memory = 80 if resource == "memory" else 5000

    main.start("leak", resource)

    exceeded = next(main.reports).exceeded
    assert (exceeded.resource, exceeded.used > 80) == (resource, True)
    assert main.keeper.wait() == -signal.SIGKILL


def test_nothing_outlives_the_lifeline(main):
    main.start("escape")
    main.keeper.stdout.readline()
    below = psutil.Process(main.keeper.pid).children(recursive=True)
    assert len(below) >= 2

    main.lifeline.shutdown(socket.SHUT_WR)

    main.keeper.wait()
    assert not any(each.is_running() for each in below)


def test_the_keeper_ends_as_its_child_did(main):
    main.start("crash")

    assert main.keeper.wait() == -signal.SIGSEGV


@pytest.mark.parametrize(
    ("wish", "refusal"),
    [
        ({"is_mandatory": True}, "Confinement is required"),
        ({"network": False}, "Turning the network off takes confinement"),
        ({"closes_internet": True}, "Closing a part of the network takes confinement"),
    ],
)
def test_what_takes_confinement_starts_nothing_without(stack, wish, refusal):
    main = Main(stack, "none", None)
    for name, value in wish.items():
        setattr(main.policy, name, value)

    assert main.start("escape").pid == 0
    assert main.keeper.communicate() == ("", f"{refusal}, but it is turned off\n")
