"""Rounds between a client's folder and main's copy, in one process."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
import errno
from itertools import count
import os
from pathlib import Path
import random
import shutil
import socket
import sqlite3

import pytest

from sandbox_protocol import ChannelClosedError, ProtocolError
from sandbox_protocol.folders import listing, main_side, receiving, room, sending
from sandbox_protocol.folders.client_side import PrivateFolder
from sandbox_protocol.folders.code import receive_code, send_code
from sandbox_protocol.folders.listing import Listing
from sandbox_protocol.folders.talk import Talk
from sandbox_protocol.limits import MIB, NAME_BYTES
from sandbox_protocol.messages.remote.folders_pb2 import Batch, Item, Opening, Seal

FOLDER = None


class KilledError(BaseException):
    """Ends one side as a signal would."""


class Wire:
    """One end of a socket pair, which is cut once `room` bytes have been sent."""

    def __init__(self, end, room):
        self.end, self.room, self.recv, self.sent = end, room, end.recv, 0

    def sendall(self, data):
        self.end.sendall(data[: max(0, self.room - self.sent)])
        self.sent += len(data)
        if self.sent > self.room:
            raise ConnectionResetError


def talk(main, client, rooms=(2**40, 2**40)):
    """Run both sides. Return main's result, and the bytes that each has sent."""

    def run(work, wire):
        with wire.end:
            result = work(end := Talk(wire))
            end.flush()
            return result

    wires = list(map(Wire, socket.socketpair(), rooms, strict=True))
    with ThreadPoolExecutor(2) as pool:
        done = pool.submit(run, main, wires[0])
        other = pool.submit(run, client, wires[1])
    if not isinstance(other.exception(), ChannelClosedError):
        other.result()
    return done.result(), [each.sent for each in wires]


def tree(root):
    return {
        str(each.relative_to(root)): FOLDER if each.is_dir() else each.read_bytes()
        for each in root.rglob("*")
        if not each.is_symlink() and (each.is_dir() or each.is_file())
    }


def write(root, name, content):
    (path := root / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


class Pair:
    def __init__(self, top):
        self.top, self.main, self.client = top, top / "main", top / "client"
        self.main.mkdir()
        self.is_being_read = False
        self.opening = Opening(copy_id="first", quota=100 * MIB, free=100 * MIB)
        self.restart_client()

    def restart_client(self):
        self.folder = PrivateFolder(self.client, self.top / "record", self.top / "in")

    def do_mains_part(self, end):
        return main_side.hold_round(
            end,
            Listing.of(self.main),
            self.top / "out",
            self.opening,
            lambda: nullcontext(self.is_being_read),
        )

    def sync(self, *, is_first=False, urgent=("",), **cut):
        outcome, self.sent = talk(
            self.do_mains_part,
            lambda end: self.folder.hold_round(end, {*urgent}, is_first=is_first),
            **cut,
        )
        return outcome

    def agreed(self):
        both = tree(self.main)
        assert both == tree(self.client)
        return both


@pytest.fixture(autouse=True)
def _no_waiting_for_disks(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


@pytest.fixture
def filled(pair):
    for name in ("a", "d/b", ".storage/c"):
        write(pair.main, name, name.encode())
    assert pair.sync(is_first=True).is_filled
    return pair


NAMES = ["a", "b", "a-wal", "a-journal", "\udcff\n"]


def edit(rng, root, serial, prefix=""):
    """Make one random change. Each content is new, and all have one size."""
    path = root / prefix / "/".join(rng.choices(NAMES, k=rng.choice([1, 1, 1, 2, 3])))
    for each in reversed(path.relative_to(root).parents):
        if (root / each).is_file():
            (root / each).unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = rng.random()
    if path.is_dir():
        shutil.rmtree(path)
    elif kind > 0.5:
        path.unlink(missing_ok=True)
    if kind < 0.65:
        path.write_bytes(b"<%06d>" % next(serial) * 20)
    elif kind < 0.75:
        path.mkdir()


def troubled_round(rng, pair, monkeypatch):
    """Hold a round that may be cut at any byte, or killed at any change of a name."""
    steps, last = count(), rng.randrange(12)

    def mortal(function):
        def call(*args, **kwargs):
            if next(steps) == last:
                raise KilledError
            return function(*args, **kwargs)

        return call

    with monkeypatch.context() as patch, suppress(ChannelClosedError, KilledError):
        if rng.random() < 0.5:
            pair.sync(rooms=rng.sample([rng.randrange(1200), MIB], 2))
            return
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, mortal(getattr(os, name)))
        pair.sync()
    if rng.random() < 0.5:
        pair.restart_client()


@pytest.mark.parametrize("seed", range(6))
def test_changes_in_different_places_all_arrive(pair, monkeypatch, seed):
    rng, serial = random.Random(seed), count()
    for side in (pair.main, pair.client):
        (side / side.name).mkdir(parents=True)
    for _ in range(30):
        for side in rng.choices((pair.main, pair.client), k=rng.randrange(5)):
            edit(rng, side, serial, side.name)
        own = {side: tree(side / side.name) for side in (pair.main, pair.client)}
        troubled_round(rng, pair, monkeypatch)
        if rng.random() < 0.4:
            assert not pair.sync().set_aside
            pair.agreed()
        assert own == {side: tree(side / side.name) for side in own}


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost_when_both_sides_change(pair, monkeypatch, seed):
    rng, serial = random.Random(seed), count()
    write(pair.main, "anchor", b"")
    pair.sync(is_first=True)
    for _ in range(15):
        old = set(pair.agreed().values())
        for side in rng.choices((pair.main, pair.client), k=rng.randrange(1, 8)):
            edit(rng, side, serial)
        written = {*tree(pair.main).values(), *tree(pair.client).values()}
        news_on_main = {k: v for k, v in tree(pair.main).items() if v and v not in old}
        for _ in range(rng.randrange(3)):
            troubled_round(rng, pair, monkeypatch)
            assert {*tree(pair.main).values(), FOLDER} <= written | {FOLDER}
        assert pair.sync().is_filled
        pair.sync()
        both = pair.agreed()
        assert written - old - {FOLDER} <= set(both.values())
        assert news_on_main.items() <= both.items()
        assert not pair.folder.is_round_due({""})


def test_times_modes_and_empty_folders_cross_both_ways(pair):
    for side, mode in ((pair.main, 0o444), (pair.client, 0o4755)):
        (path := write(side, f"{side.name}/file", b"x")).chmod(mode)
        os.utime(path, ns=(0, 123_456_789_000))
        (side / side.name / "empty").mkdir()
    pair.sync()
    assert len(pair.agreed()) == 6
    for path, mode in ((pair.client / "main", 0o444), (pair.main / "client", 0o755)):
        status = (path / "file").stat()
        assert (status.st_mode & 0o7777, status.st_mtime_ns) == (mode, 123_456_789_000)
    (pair.client / "client/file").chmod(0o644)
    pair.sync()
    assert not (pair.main / "client/file").stat().st_mode & 0o111


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away")
def test_what_arrives_belongs_to_the_childs_user(filled):
    os.chown(filled.client, 60_700, 60_700)
    write(filled.main, "new/file", b"x").chmod(0o600)
    filled.sync()
    assert {(filled.client / e).stat().st_uid for e in ("new", "new/file")} == {60_700}


def test_an_idle_folder_is_neither_read_nor_written(filled, monkeypatch):
    monkeypatch.setattr(listing, "SETTLED_SECONDS", 0)
    filled.sync()
    filled.restart_client()
    before = Listing.of(filled.top).found
    monkeypatch.setattr(Listing, "open", None)
    assert not filled.folder.is_round_due(set())
    filled.sync()
    assert Listing.of(filled.top).found == before


@pytest.mark.parametrize(
    "wiped",
    [["client"], ["client", "record"], ["record"], ["client/a", "client/d"]],
)
def test_a_wiped_client_is_filled_from_main(filled, wiped):
    before = tree(filled.main)
    for path in (filled.top / each for each in wiped):
        (shutil.rmtree if path.is_dir() else os.unlink)(path)
    filled.restart_client()
    with pytest.raises(ChannelClosedError):
        filled.sync(is_first=True, rooms=(MIB, 10))
    filled.restart_client()
    assert not filled.sync(is_first=True).set_aside
    assert filled.agreed() == before


def test_a_child_can_remove_its_last_file(filled):
    for name in ("a", "d/b", ".storage/c"):
        (filled.client / name).unlink()
    filled.sync()
    assert filled.agreed() == {"d": FOLDER, ".storage": FOLDER}


def test_a_lost_copy_is_filled_from_the_client(filled):
    before = tree(filled.client)
    shutil.rmtree(filled.main)
    filled.main.mkdir()
    filled.opening.copy_id = "second"
    filled.sync(is_first=True)
    assert filled.agreed() == before


def test_a_restored_backup_reaches_the_client(filled):
    shutil.copytree(filled.main, backup := filled.top / "backup")
    write(filled.client, "a", b"later")
    write(filled.client, "newer", b"later")
    filled.sync()
    shutil.rmtree(filled.main)
    shutil.copytree(backup, filled.main)
    assert not filled.sync(is_first=True).set_aside
    assert filled.agreed() == tree(backup)


def test_a_conflict_keeps_a_database_with_its_own_journal(pair):
    write(pair.main, "x.db", b"old")
    pair.sync()
    write(pair.main, "x.db", b"restored")
    write(pair.client, "x.db-wal", b"unsent")
    aside, journal = map(os.fsdecode, pair.sync().set_aside)
    assert journal == f"{aside}-wal"
    pair.sync()
    assert pair.agreed() == {"x.db": b"restored", aside: b"old", journal: b"unsent"}


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_a_database_that_is_written_meanwhile_arrives_whole(pair, monkeypatch, mode):
    pair.client.mkdir()
    rows, send_content = count(1), sending.send_content
    with closing(
        sqlite3.connect(pair.client / "x.db", autocommit=True, check_same_thread=False)
    ) as live:
        live.executescript(
            f"PRAGMA journal_mode={mode}; PRAGMA synchronous=off; CREATE TABLE t(n, b)"
        )

        def write_meanwhile(*args):
            if (row := next(rows)) < 3:
                live.execute("INSERT INTO t VALUES (?, zeroblob(50000))", [row])
                live.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return send_content(*args)

        monkeypatch.setattr(sending, "send_content", write_meanwhile)
        assert not pair.sync().is_behind
        written = live.execute("SELECT n FROM t").fetchall()
    with closing(sqlite3.connect(pair.main / "x.db")) as copy:
        assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert copy.execute("SELECT n FROM t").fetchall() == written != []


def test_a_log_that_never_rests_still_arrives(pair, monkeypatch):
    log, send_content = write(pair.client, "log", b"line\n"), sending.send_content

    def append_meanwhile(*args):
        with log.open("ab") as file:
            file.write(b"more\n")
        return send_content(*args)

    monkeypatch.setattr(sending, "send_content", append_meanwhile)
    pair.sync(urgent=())
    assert tree(pair.main) == {"log": b"line\n"}


def test_a_large_file_waits_its_turn_unless_it_is_urgent(pair):
    write(pair.client, "large", bytes(8 * MIB))
    pair.sync(urgent=())
    write(pair.client, "large", b"1" * 8 * MIB)
    assert not pair.folder.is_round_due(set())
    write(pair.client, "small", b"x")
    assert pair.sync(urgent=()).is_behind
    assert pair.sent[1] < NAME_BYTES
    assert (pair.main / "small").exists()
    assert pair.folder.is_round_due({""})
    assert not pair.sync().is_behind
    pair.agreed()


@pytest.mark.parametrize("limit", ["quota", "free"])
def test_what_does_not_fit_is_named_and_the_rest_arrives(pair, limit):
    setattr(pair.opening, limit, MIB)
    write(pair.client, "large", bytes(2 * MIB))
    write(pair.client, "small", b"x")
    assert pair.sync().left_out == [b"large"]
    assert tree(pair.main) == {"small": b"x"}
    assert not pair.folder.is_round_due(set())
    assert pair.sync(urgent=()).left_out == [b"large"]
    setattr(pair.opening, limit, 3 * MIB)
    assert not pair.sync().left_out
    pair.agreed()


def test_links_and_special_files_stay_where_they_are(filled):
    key = write(filled.top, "secret/key", b"key")
    before = tree(filled.main)
    shutil.rmtree(filled.client / "d")
    (filled.client / "d").symlink_to(key.parent)
    (filled.client / "soft").symlink_to(key)
    (filled.client / "hard").hardlink_to(key)
    os.mkfifo(filled.client / "pipe")
    write(filled.client, ".cache/upload", b"x")
    write(filled.main, "d/key", b"from main")
    assert filled.sync().left_out == [b"d", b"hard", b"soft"]
    assert tree(filled.main) == before | {"d/key": b"from main"}
    assert tree(key.parent) == {"key": b"key"}


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_a_link_that_is_planted_during_a_round_is_not_read(filled, monkeypatch, link):
    key, bait = write(filled.top, "key", b"key"), write(filled.client, "bait", b"abc")
    send = sending.Sender.send

    def swap_first(*args, **kwargs):
        bait.unlink()
        getattr(bait, link)(key)
        return send(*args, **kwargs)

    monkeypatch.setattr(sending.Sender, "send", swap_first)
    filled.sync()
    assert "bait" not in tree(filled.main)


def test_too_many_or_too_deep_names_are_left_out_and_not_deleted(filled, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FOLDER_NAMES", 12)
    monkeypatch.setattr(listing, "MAX_FOLDER_DEPTH", 2)
    for number in range(12):
        write(filled.client, f"d/{number}", b"x")
    write(filled.client, "e/f/g", b"x")
    assert filled.sync().left_out == [b"d", b"e/f/g"]
    assert (filled.main / "d/b").exists()


def test_a_folder_on_another_disk_is_filled(pair, monkeypatch):
    rename = os.rename

    def refuse_across(source, target, **folders):
        if "src_dir_fd" not in folders:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target, **folders)

    monkeypatch.setattr(receiving.os, "rename", refuse_across)
    write(pair.client, "d/file", b"x")
    pair.sync()
    assert pair.agreed() == {"d": FOLDER, "d/file": b"x"}


def sending_only(*items):
    def client(end):
        end.receive(Opening)
        for _ in range(2):
            list(end.receive_list(Item))
            end.send_list()
        list(end.receive_list(Batch))
        for each in items:
            end.send(batch := each if isinstance(each, Batch) else Batch(items=[each]))
            end.write(bytes(sum(e.size for e in batch.items if e.size < MIB)))
            end.send(Seal(is_whole=True))
        end.send_list()
        list(end.receive_list(Item))

    return client


@pytest.mark.parametrize(
    "fields",
    [
        *({"path": e} for e in (b"../x", b"/x", b"", b"a//b", b"d/./x", b"a\0", b"d/")),
        *({"path": e} for e in (b"x" * 256, b"d/" * 64 + b"x", b".sandbox-mirror")),
        {"path": b"x", "size": 2**63},
        {"path": b"never", "kind": Item.KIND_ABSENT},
    ],
)
def test_main_refuses_what_no_folder_could_hold(filled, fields):
    before = tree(filled.top)
    with pytest.raises(ProtocolError):
        talk(filled.do_mains_part, sending_only(Item(**{"kind": 1} | fields)))
    assert tree(filled.top) == before


def test_a_removal_that_fails_makes_no_room(pair):
    size = 10 * NAME_BYTES
    write(pair.main, "old", bytes(size))
    pair.opening.quota = size + 2 * NAME_BYTES
    doomed = [Item(path=e, kind=Item.KIND_FILE) for e in (b"nowhere/x", b"old")]
    new = Item(path=b"new", kind=Item.KIND_FILE, size=size)
    with pytest.raises(ChannelClosedError):
        talk(pair.do_mains_part, sending_only(Batch(items=doomed), new))
    assert tree(pair.main).keys() == {"old"}


def test_only_databases_wait_while_a_backup_reads_the_copy(pair):
    for name in ("x.db", "x.db-wal"):
        write(pair.client, name, b"old")
    pair.sync()
    for name in ("x.db", "picture"):
        write(pair.client, name, b"new")
    pair.is_being_read = True
    assert pair.sync().is_behind
    assert tree(pair.main) == {"x.db": b"old", "x.db-wal": b"old", "picture": b"new"}
    pair.is_being_read = False
    pair.sync()
    assert pair.agreed()["x.db"] == b"new"


def test_main_follows_no_link_of_its_copy(filled):
    key = write(filled.top, "secret/key", b"key")
    (filled.main / "out").symlink_to(key.parent)
    items = (Item(path=each, kind=Item.KIND_FILE) for each in (b"out/key", b"out"))
    with pytest.raises(ChannelClosedError):
        talk(filled.do_mains_part, sending_only(*items))
    assert tree(key.parent) == {"key": b"key"}
    assert (filled.main / "out").is_symlink()


@pytest.mark.parametrize("seed", range(3))
def test_main_outlasts_noise(filled, seed):
    rng, before = random.Random(seed), tree(filled.top)
    for _ in range(30):
        noise = b"\xff" * 4 * rng.randrange(4) + rng.randrange(40).to_bytes(4)
        noise += rng.randbytes(40)
        # Some noise happens to be a whole round, in which nothing changes.
        with suppress(ChannelClosedError, ProtocolError):
            talk(filled.do_mains_part, lambda end, n=noise: (end.read(1), end.write(n)))
    assert tree(filled.top) == before


def test_code_is_sent_once_and_never_used_in_part(tmp_path):
    config, keep = tmp_path / "config", tmp_path / "keep"
    old, new = (Path(f".cache/code/{each}/gadget") for each in ("old", "new"))
    for each in (old, new):
        write(config / each, "lib/data", bytes(MIB)).chmod(0o700)
    (config / new / "inside").symlink_to("lib")
    (config / new / "lib/loop").symlink_to("..")
    (config / new / "outside").symlink_to(write(config, "secrets.yaml", b"secret"))

    def send(folder, **cut):
        return talk(
            lambda end: send_code(end, config, [config / folder]),
            lambda end: receive_code(end, keep, keep / "record", keep / "in"),
            **cut,
        )[1][0]

    assert send(old) > MIB > NAME_BYTES > send(old)
    assert (keep / old / "lib/data").stat().st_mode & 0o777 == 0o755
    (keep / old / "lib/data").write_bytes(b"")
    assert send(old) > MIB
    with pytest.raises(ChannelClosedError):
        send(new, rooms=(MIB + MIB // 2, MIB))
    assert not (keep / new).exists()
    send(new)
    assert [each.name for each in (keep / ".cache/code").iterdir()] == ["new"]
    assert tree(keep / new).keys() == {"lib", "lib/data", "inside", "inside/data"}
    assert not any(each.is_symlink() for each in keep.rglob("*"))


def test_the_length_of_all_paths_is_limited(monkeypatch):
    monkeypatch.setattr(room, "MAX_FOLDER_PATHS_CHARS", 10)
    account = room.Room(Opening(quota=MIB, free=MIB), {"older": listing.Found("")})

    def takes(path, kind=Item.KIND_FILE):
        if fits := account.admit(items := [Item(path=path, kind=kind)]):
            account.keep(items)
        return fits

    assert takes(b"newer")
    assert not takes(b"more")
    assert takes(b"older")
    assert takes(b"older", Item.KIND_ABSENT)
    assert takes(b"more")
