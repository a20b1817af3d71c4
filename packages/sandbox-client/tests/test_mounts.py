"""A share that is mounted in a granted folder while a child runs."""

import os
from pathlib import Path
import socket
import sys

import pytest

from .mains import apart, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")


def with_shares(main, propagation, test):
    """Run a test with a folder `nas` in each granted folder."""

    def run():
        shell(f"""
            mount --make-rprivate /
            mount --bind {main.root} {main.root}
            mount --make-{propagation} {main.root}
        """)
        shell(f"cd {main.root}; mkdir -p media/nas archive/nas shared/nas")
        before = mounts()
        main.start("obey")
        assert mounts() == before
        test()

    main.policy.read_paths.append(str(main.root / "archive"))
    apart(os.CLONE_NEWNS, run)


def mounts():
    return Path("/proc/thread-self/mountinfo").read_text()


def mount(folder):
    shell(f"mount -t tmpfs -o mode=777 share {folder}; touch {folder}/song")


def test_a_writable_folder_follows_the_machine_at_once(main):
    nas = main.root / "media/nas"

    def test():
        mount(nas)
        assert main.ask("list", nas) == ["song"]
        assert main.ask("write", nas / "recording") is True
        assert (nas / "recording").exists()
        shell(f"umount {nas}")
        assert main.ask("list", nas) == list(nas.iterdir()) == []

        # No new process is asked for, until this.
        mount(nas)
        later.mkdir()
        assert next(main.reports).new_path == str(later)

    main.policy.write_paths.append(str(later := main.root / "soon"))
    with_shares(main, "shared", test)


@pytest.mark.parametrize(
    ("grant", "propagation"),
    [("archive", "shared"), ("shared", "shared"), ("media", "private")],
)
def test_a_share_that_cannot_be_passed_on_takes_a_new_process(main, grant, propagation):
    nas = main.root / grant / "nas"

    def follow():
        # The config folder lies in `shared`, so all beside it is given one by one.
        if main.policy.mechanism == "namespaces" or grant == "shared":
            assert next(main.reports).new_path == str(nas)
            main.lifeline.shutdown(socket.SHUT_WR)
            main.keeper.wait()
            main.start("obey")

    def test():
        mount(nas)
        if grant != "media":
            assert main.ask("write", nas / "early") is False
        follow()
        assert main.ask("list", nas) == ["song"]
        assert main.ask("write", nas / "recording") is (grant == "media")
        shell(f"umount {nas}")
        follow()
        assert main.ask("list", nas) == []

    with_shares(main, propagation, test)
