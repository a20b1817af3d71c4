"""Gives a client the folders of custom code, each at the place that it has on main.

Main offers each with a stamp, and sends those that the client asks for. A folder takes
its place only when it is whole. A link within a folder arrives as what it leads to, and
one that leads outside is left out.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
import errno
from hashlib import sha256
from itertools import islice
import os
from pathlib import Path, PurePath
import shutil
import stat
from typing import Final

from ..errors import ProtocolError
from ..limits import MAX_FOLDER_NAMES
from ..messages.remote.folders_pb2 import Item, Seal
from . import nofollow
from .receiving import receive_content
from .records import read_record, write_record
from .sending import item_of, send_content
from .talk import Talk

VERSION: Final = 1

_LEFT_OUT = (".git", "__pycache__")
# The child may run as a user of its own.
_FOR_ALL, _TO_RUN = 0o644, 0o755

type _Contents = dict[str, tuple[PurePath, os.stat_result]]
"""Where each path leads within its folder, and what is there."""


def send_code(talk: Talk, config_dir: Path, folders: Collection[Path]) -> None:
    """Do main's part, for folders below the config folder."""
    offered = {
        os.fsencode(each.relative_to(config_dir)): (each, _contents(each))
        for each in folders
        # An update may just have removed it, and then it cannot be needed.
        if each.is_dir()
    }
    talk.send_list(
        Item(path=path, stamp=_stamp(contents), version=_shape(contents))
        for path, (_, contents) in offered.items()
    )
    for path in [
        each.path for each in islice(talk.receive_list(Item), len(offered) + 1)
    ]:
        if path not in offered:
            raise ProtocolError("The client has asked for code that was not offered")
        _send_folder(talk, *offered.pop(path))
    talk.receive(Seal)


def _send_folder(talk: Talk, folder: Path, contents: _Contents) -> None:
    for path, (real, status) in contents.items():
        talk.send(item_of(path, status))
        if stat.S_ISREG(status.st_mode):
            with nofollow.open_file(folder, real) as file:
                send_content(talk, file, status.st_size)
    # An integration runs from its installed folder if that could not be copied.
    if _stamp(_contents(folder)) != _stamp(contents):
        raise OSError(errno.EBUSY, "It is being written to", str(folder))
    talk.send_list()


def receive_code(talk: Talk, keep: Path, record: Path, staging: Path) -> None:
    """Do the client's part, and remove the folders that main no longer names."""
    offered = {_inner(each.path): each for each in talk.receive_list(Item)}
    stamps = read_record(record, VERSION)
    wanted = [
        path
        for path, item in offered.items()
        if stamps.get(path) != item.stamp or not _has_shape(keep / path, item.version)
    ]
    talk.send_list(Item(path=os.fsencode(each)) for each in wanted)
    if old := stamps.keys() - offered.keys() | {*wanted}:
        write_record(record, VERSION, stamps | dict.fromkeys(old, ""))
        for path in old:
            _remove(keep, path)
        for path in wanted:
            _receive_folder(talk, staging)
            _make_way(keep, PurePath(path).parent)
            shutil.move(staging, keep / path)
        write_record(record, VERSION, {k: v.stamp for k, v in offered.items()})
    talk.send(Seal(is_whole=True))


def _receive_folder(talk: Talk, staging: Path) -> None:
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    staging.chmod(_TO_RUN)
    for item in talk.receive_list(Item):
        path = _inner(item.path)
        if item.kind == Item.KIND_FOLDER:
            _make_way(staging, PurePath(path))
        else:
            mode = _TO_RUN if item.mode & stat.S_IXUSR else _FOR_ALL
            receive_content(talk, item, staging / path, mode)


def _make_way(root: Path, path: PurePath) -> None:
    for name in path.parts:
        with suppress(FileExistsError):
            (root := root / name).mkdir()
            root.chmod(_TO_RUN)


def _remove(keep: Path, path: str) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(keep / path)
    with suppress(OSError):
        for parent in PurePath(path).parents[:-1]:
            (keep / parent).rmdir()


def _inner(raw: bytes) -> str:
    if not {b"", b".", b".."}.isdisjoint(raw.split(b"/")):
        raise ProtocolError(f"{raw[:100]!r} is no path within a folder")
    return os.fsdecode(raw)


def _contents(folder: Path) -> _Contents:
    root = folder.resolve(strict=True)
    found = dict(islice(_walk(root, "", (root,)), MAX_FOLDER_NAMES + 1))
    if len(found) > MAX_FOLDER_NAMES:
        raise OSError(errno.EFBIG, "It has too many files", str(folder))
    return found


def _walk(
    root: Path, prefix: str, way: tuple[Path, ...]
) -> Iterator[tuple[str, tuple[PurePath, os.stat_result]]]:
    for each in sorted(way[-1].iterdir()):
        real = Path(os.path.realpath(each)) if each.is_symlink() else each
        # A link to a folder on the way here would have no end.
        if each.name in _LEFT_OUT or real in way or not real.is_relative_to(root):
            continue
        if real.is_file() or real.is_dir():
            yield prefix + each.name, (real.relative_to(root), status := real.lstat())
            if stat.S_ISDIR(status.st_mode):
                yield from _walk(root, f"{prefix}{each.name}/", (*way, real))


def _digest(contents: _Contents, *fields: str) -> str:
    facts = [
        (path, [getattr(status, each) for each in fields])
        for path, (_, status) in contents.items()
        if stat.S_ISREG(status.st_mode)
    ]
    return sha256(ascii(facts).encode()).hexdigest()


def _stamp(contents: _Contents) -> str:
    return _digest(contents, "st_size", "st_mtime_ns", "st_ctime_ns")


def _shape(contents: _Contents) -> str:
    return _digest(contents, "st_size")


def _has_shape(folder: Path, shape: str) -> bool:
    """A power cut leaves short files. Syncing each would take long on an SD card."""
    try:
        return _shape(_contents(folder)) == shape
    except OSError:
        return False
