"""What a child can put on a disk. Each test has a small one of its own."""

import errno
import json
import os
from pathlib import Path
import shlex
import signal
import sys

import pytest

from sandbox_client.launch.disk.walk import ENTRY_BYTES, Walk
from sandbox_protocol.limits import MIB
from sandbox_protocol.messages.keeper_pb2 import Disk

from .mains import Main, apart, shell

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Linux confines")

QUOTA = 16
WRITER = Path(__file__).with_name("writer.py")


@pytest.fixture(params=["landlock", "namespaces"])
def on_a_disk(request, stack):
    """Return what runs a test with the child's folders on a disk of 128 MiB."""

    def run(test, quota=QUOTA):
        main = Main(stack, request.param, None)
        (disk := main.root / "disk").mkdir()
        main.policy.home, main.policy.temp = f"{disk}/home", f"{disk}/temp"
        main.policy.limits.disk = quota
        main.policy.code.append(str(WRITER))
        del main.policy.write_paths[:]

        def mounted():
            shell(
                "mount --make-rprivate /;"
                f" mount -t tmpfs -o size=128m,nr_inodes=20000 disk {disk};"
                f" cd {disk}; mkdir -m 777 home temp media"
            )
            test(main, disk)

        apart(os.CLONE_NEWNS, mounted)

    return run


def start(main, *arguments):
    command = shlex.join(map(str, (sys.executable, "-I", WRITER, *arguments)))
    (script := main.root / "shared/write").write_text(f"#!/bin/sh\nexec {command}\n")
    script.chmod(0o755)
    main.start("execute", script)


def news(main):
    return next(each.disk for each in main.reports if each.HasField("disk"))


def free_mib(disk):
    status = os.statvfs(disk)
    return status.f_bavail * status.f_frsize // MIB


@pytest.mark.parametrize(
    "how", ["files", "temp", "one_file", "deleted", "empty_files", "holes", "deep"]
)
def test_a_child_is_ended_at_its_quota(on_a_disk, how):
    def test(main, disk):
        start(main, how)

        filled = news(main)

        assert (filled.state, filled.is_over_quota) == (Disk.STATE_FILLED, True)
        assert main.keeper.wait() == -signal.SIGKILL
        if how == "one_file":
            assert (disk / "home/0").stat().st_size == QUOTA * MIB

    on_a_disk(test)


@pytest.mark.parametrize("where", ["home", "media", "media in docker"])
def test_a_disk_with_less_room_than_the_quota_is_not_filled(on_a_disk, where):
    def test(main, disk):
        folder, *is_in_docker = where.split()
        if is_in_docker:
            if main.mechanism == "namespaces":
                pytest.skip("Docker allows none")
            main.environment["LIKE_DOCKER"] = "1"
        main.policy.write_paths.append(f"{disk}/media")
        start(main, "steadily", disk / folder)

        filled = news(main)

        assert (filled.state, filled.is_over_quota) == (Disk.STATE_FILLED, False)
        main.keeper.wait()
        assert 0 < free_mib(disk) < 32
        main.policy.has_filled_disk = True
        start(main, "tidy")
        assert news(main).state == Disk.STATE_HELD

    on_a_disk(test, quota=4096)


def test_a_small_child_is_not_blamed_for_a_full_disk(on_a_disk):
    def test(main, disk):
        shell(f"head -c 120M /dev/zero > {disk}/another")

        start(main, "modestly")

        assert main.keeper.wait() == 0
        assert not any(each.HasField("disk") for each in main.reports)

    on_a_disk(test)


def test_a_large_child_is_not_blamed_for_what_another_fills(on_a_disk):
    def test(main, disk):
        main.policy.write_paths.append(f"{disk}/media")
        shell(f"head -c 8M /dev/zero > {disk}/home/big")
        start(main, "modestly")

        shell(f"head -c 112M /dev/zero > {disk}/backup")

        for _ in range(2):
            assert main.keeper.wait() == 0
            assert not any(each.HasField("disk") for each in main.reports)
            start(main, "modestly")

    on_a_disk(test)


def test_a_child_over_its_quota_can_read_and_delete_and_goes_free(on_a_disk):
    def test(main, disk):
        shell(f"cd {disk}/home; head -c 20M /dev/zero > big; echo kept > small")
        start(main, "tidy")

        held = news(main)
        assert (held.state, held.used) == (Disk.STATE_HELD, 21)
        assert json.loads(main.keeper.stdout.readline()) == {
            "read": "kept\n",
            "replace": errno.EDQUOT,
            "append": errno.EFBIG,
            "create": errno.EDQUOT,
            "mkdir": errno.EDQUOT,
            "reserve": errno.EOPNOTSUPP,
        }
        assert (disk / "home/small").read_text() == "kept\n"

        print(file=main.keeper.stdin, flush=True)
        assert news(main).state == Disk.STATE_FREED
        assert main.keeper.poll() is None

    on_a_disk(test)


def test_a_walk_counts_each_file_once_and_follows_no_link(tmp_path):
    (home := tmp_path / "home/a/b").mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    for path in (home / "file", tmp_path / "outside/file"):
        path.write_bytes(bytes(MIB))
    (home.parent / "same").hardlink_to(home / "file")
    (home.parent / "link").symlink_to(tmp_path / "outside")

    total = sum(Walk().sizes([tmp_path / "home", tmp_path / "absent"], []))

    assert total == MIB + 4 * ENTRY_BYTES


def test_a_walk_does_not_follow_a_moved_folder_out(tmp_path):
    for name in ("home/a/b", "home/a/c"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "file").touch()
    walk = Walk().sizes([tmp_path / "home"], [])
    # The three folders, and the file in one of them.
    assert [next(walk) for _ in range(4)] == [ENTRY_BYTES] * 4

    for name in "bc":
        (tmp_path / "home/a" / name).rename(tmp_path / name)

    assert list(walk) == []
