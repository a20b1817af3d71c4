"""Takes in batches beside a folder, and then moves them into it.

Nothing is replaced that has changed since it was listed, and no link is followed.
"""

from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
import errno
from hashlib import sha256
from itertools import count
import os
from pathlib import Path, PurePath
from secrets import token_hex
import shutil
import stat

from ..errors import ProtocolError
from ..limits import CHUNK_BYTES
from ..messages.remote.folders_pb2 import Batch, Item, Seal
from . import nofollow
from .comparing import JOURNALS, Family
from .listing import (
    ABSENT,
    FOLDER,
    UNFINISHED,
    Found,
    Listing,
    checked_path,
    kept_mode,
    version_of,
)
from .room import Room
from .sending import item_of
from .talk import Talk

# That leaves room for the rest of a name that is set aside.
_KEPT_NAME_BYTES = 200


@dataclass(frozen=True, slots=True)
class _Change:
    item: Item
    version: str = ABSENT
    content: Path | None = None

    @property
    def path(self) -> str:
        return os.fsdecode(self.item.path)


class Receiver:
    """The batches of one list. Use it as a context manager, which clears up."""

    def __init__(self, listing: Listing, staging: Path, *, makes_way: bool) -> None:
        """`staging` is a folder of its own, out of any child's reach.

        With `makes_way`, a folder that stands in a file's place is set aside.
        """
        self._makes_way = makes_way
        self.set_aside: list[str] = []
        """The new names of what was in the way."""
        self._listing = listing
        self._staging = staging
        self._numbers = count()
        self._batches: list[list[_Change]] = []
        self._touched: set[PurePath] = set()

    def __enter__(self) -> Receiver:
        """Remove what a process that was killed has left."""
        shutil.rmtree(self._staging, ignore_errors=True)
        return self

    def __exit__(self, *_: object) -> None:
        """Remove what has not been moved in."""
        shutil.rmtree(self._staging, ignore_errors=True)

    @property
    def versions(self) -> dict[str, str]:
        """Return what has come."""
        return {each.path: each.version for batch in self._batches for each in batch}

    def receive(self, talk: Talk, room: Room | None = None) -> None:
        """Take a list of batches. The folder itself stays as it is."""
        seen: set[str] = set()
        for batch in talk.receive_list(Batch):
            paths = {checked_path(each.path) for each in batch.items}
            if len(paths - seen) != len(batch.items):
                raise ProtocolError("The peer has sent a file twice")
            if room and not room.admit(batch.items):
                raise ProtocolError("The peer has sent more than there is room for")
            changes = [self._stage(talk, each) for each in batch.items]
            if not talk.receive(Seal).is_whole:
                for content in filter(None, (each.content for each in changes)):
                    content.unlink()
            elif changes:
                seen |= paths
                self._batches.append(changes)
                if room:
                    room.keep(batch.items)
        for content in filter(None, (e.content for b in self._batches for e in b)):
            with content.open("rb") as file:
                os.fsync(file.fileno())

    def complete(self, families: Iterable[Family], sent: Container[str]) -> None:
        """Add the removals to these families, or drop one that lacks any of `sent`."""
        came = {each.path: each for batch in self._batches for each in batch}
        self._batches = []
        for family in families:
            if all(path in came for path in family if path in sent):
                listed = (e for e in family if e in sent or e in self._listing.found)
                self._batches.append(
                    [came.get(e) or _Change(item_of(e, None)) for e in listed]
                )

    def _stage(self, talk: Talk, item: Item) -> _Change:
        if item.kind == Item.KIND_ABSENT:
            if os.fsdecode(item.path) not in self._listing.found:
                raise ProtocolError("The peer has removed what was never there")
            return _Change(item)
        if item.kind == Item.KIND_FOLDER:
            return _Change(item, FOLDER)
        self._staging.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        content = self._staging / str(next(self._numbers))
        digest = receive_content(talk, item, content, kept_mode(item.mode))
        return _Change(item, version_of(item.mode, digest), content)

    def drop_databases(self) -> None:
        """Forget each batch that is about a file with a journal."""

        def has_journal(path: str) -> bool:
            return path.endswith(JOURNALS) or any(
                path + each in self._listing.found for each in JOURNALS
            )

        self._batches = [
            batch
            for batch in self._batches
            if not any(has_journal(each.path) for each in batch)
        ]

    def apply(
        self, conflicts: Collection[str] = (), room: Room | None = None
    ) -> dict[str, str]:
        """Change the folder for good, and return the stamps of the paths that changed.

        What is at a path in `conflicts` is set aside first. `room` counts what really
        happens, since a peer can announce a removal that is sure to fail.
        """
        stamps: dict[str, str] = {}
        for batch in sorted(self._batches, key=_turn):
            if room and not room.admit([each.item for each in batch]):
                continue
            # The folder's child can make any of this fail. A later round tries again.
            with suppress(OSError):
                self._apply_batch(batch, conflicts, stamps)
            if room:
                room.keep(item_of(e.path, self._listing.status(e.path)) for e in batch)
        for path in self._touched:
            with (
                suppress(FileNotFoundError, NotADirectoryError),
                nofollow.open_folder(self._listing.root, path) as folder,
            ):
                os.fsync(folder)
        return stamps

    def _apply_batch(
        self, batch: list[_Change], conflicts: Collection[str], stamps: dict[str, str]
    ) -> None:
        if not all(self._is_as_listed(each.path) for each in batch):
            return
        tag = token_hex(4)
        for each in batch:
            if each.path in conflicts and each.path in self._listing.found:
                self._put_aside(each.path, tag)
        # An old journal must never lie beside a new database.
        for each in sorted(batch, key=lambda e: e.version != ABSENT):
            stamps[each.path] = self._apply(each)

    def _is_as_listed(self, path: str) -> bool:
        now, listed = self._listing.status(path), self._listing.found.get(path)
        return (now and Found.of(now).stamp) == (listed and listed.stamp)

    @contextmanager
    def _parent(self, path: str) -> Iterator[tuple[int, str]]:
        inner = PurePath(path)
        with nofollow.open_folder(self._listing.root, inner.parent) as folder:
            self._touched.add(inner.parent)
            yield folder, inner.name

    def _put_aside(self, path: str, tag: str) -> None:
        with self._parent(path) as (folder, name):
            # A database and its journal still go together under their new names.
            end = next(filter(name.endswith, JOURNALS), "")
            start = os.fsencode(name.removesuffix(end))[:_KEPT_NAME_BYTES]
            new = f"{os.fsdecode(start)}.conflict-{tag}{end}"
            os.rename(name, new, src_dir_fd=folder, dst_dir_fd=folder)
        self.set_aside.append(path.removesuffix(name) + new)

    def _apply(self, change: _Change) -> str:
        old = self._listing.status(change.path)
        is_folder = bool(old and stat.S_ISDIR(old.st_mode))
        with self._parent(change.path) as (folder, name):
            if is_folder and change.version != FOLDER:
                try:
                    os.rmdir(name, dir_fd=folder)
                except OSError:
                    # It holds more. If it may stay, it counts as new in the next round.
                    if change.content and self._makes_way:
                        self._put_aside(change.path, token_hex(4))
            elif old and not (is_folder or change.content):
                os.unlink(name, dir_fd=folder)
            if change.content:
                return self._move_in(change.content, folder, name)
            if change.version == FOLDER and not is_folder:
                os.mkdir(name, dir_fd=folder)
                with nofollow.open_folder(
                    self._listing.root, PurePath(change.path)
                ) as new:
                    self._hand_over(new)
        return change.version

    def _move_in(self, content: Path, folder: int, name: str) -> str:
        with content.open("rb") as file:
            self._hand_over(file.fileno())
            staged = os.fstat(file.fileno())
        try:
            os.rename(content, name, dst_dir_fd=folder)
        except OSError as err:
            if err.errno != errno.EXDEV:
                raise
            self._copy_in(content, staged, folder, name)
        now = os.lstat(name, dir_fd=folder)
        is_untouched = all(
            getattr(now, each) == getattr(staged, each)
            for each in ("st_mode", "st_size", "st_mtime_ns")
        )
        return Found.of(now).lasting_stamp if is_untouched else ""

    def _copy_in(
        self, content: Path, status: os.stat_result, folder: int, name: str
    ) -> None:
        """Move a file into a folder that the user has put on another disk."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with nofollow.open_folder(self._listing.root, PurePath()) as root:
            with suppress(FileNotFoundError):
                os.unlink(UNFINISHED, dir_fd=root)
            new = os.open(UNFINISHED, flags, status.st_mode & 0o777, dir_fd=root)
            with os.fdopen(new, "wb") as target, content.open("rb") as source:
                shutil.copyfileobj(source, target)
                target.flush()
                self._hand_over(new)
                os.utime(new, ns=(status.st_mtime_ns,) * 2)
                os.fsync(new)
            os.rename(UNFINISHED, name, src_dir_fd=root, dst_dir_fd=folder)

    def _hand_over(self, descriptor: int) -> None:
        """Give something to the user that the child runs as, who owns the folder."""
        if not os.geteuid():
            owner = self._listing.root.stat()
            # Some file systems have no owners.
            with suppress(OSError):
                os.fchown(descriptor, owner.st_uid, owner.st_gid)


def _turn(batch: list[_Change]) -> tuple[bool, int]:
    """Remove from the inside out, and then add from the outside in."""
    depth = batch[0].path.count("/")
    adds = any(each.version != ABSENT for each in batch)
    return adds, depth if adds else -depth


def receive_content(talk: Talk, item: Item, target: Path, mode: int) -> str:
    """Write a new file, and return its digest."""
    digest = sha256()
    with target.open("xb") as file:
        for start in range(0, item.size, CHUNK_BYTES):
            file.write(chunk := talk.read(min(CHUNK_BYTES, item.size - start)))
            digest.update(chunk)
        file.flush()
        with suppress(PermissionError):
            os.fchmod(file.fileno(), mode)
        with suppress(OverflowError):
            os.utime(file.fileno(), ns=(item.modified_ns,) * 2)
        # This starts the writing, so that many files need not each wait for the disk.
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return digest.hexdigest()
