"""Sends files as they were at one moment, although a child may be writing to them."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from hashlib import sha256
import os
import stat
from typing import BinaryIO

from ..limits import CHUNK_BYTES
from ..messages.remote.folders_pb2 import Batch, Item, Seal
from .comparing import SHARED_MEMORY, Family
from .listing import (
    ABSENT,
    FOLDER,
    UNREADABLE,
    Found,
    Listing,
    chunks,
    is_too_deep,
    version_of,
)
from .room import Room
from .talk import Talk

_DATABASE = b"SQLite format 3\0"
_LATEST_NS = 2**63 - 1


class NoRoomError(Exception):
    """Main's copy cannot take a batch."""


@dataclass(frozen=True, slots=True)
class Sent:
    """One path of a batch that was whole."""

    version: str
    stamp: str = ""
    size: int = 0


class Sender:
    """Sends the batches of one list."""

    def __init__(self, talk: Talk, listing: Listing, room: Room | None = None) -> None:
        """Take the room that the peer has, if it sets a limit."""
        self._talk = talk
        self._listing = listing
        self._room = room

    def send(
        self, family: Family, held: Mapping[str, str], *, may_tear: bool = False
    ) -> dict[str, Sent] | None:
        """Send a family as it is now, and return None if it did not hold still.

        `held` has the stamps with which a path need not be sent, and an empty one where
        the peer has nothing. With `may_tear`, only a database must hold still.
        """
        with ExitStack() as stack:
            try:
                before = self._look(family)
                due = {k: v for k, v in before.items() if held.get(k) != _stamp(v)}
                files = {
                    path: stack.enter_context(self._listing.open(path))
                    for path, status in due.items()
                    if status and not stat.S_ISDIR(status.st_mode)
                }
            except OSError:
                return None
            items = [item_of(path, status) for path, status in due.items()]
            if self._room and not self._room.admit(items):
                raise NoRoomError
            self._talk.send(Batch(items=items))
            sent = {k: self._send_one(v, files.get(k)) for k, v in due.items()}
            is_whole = all(each.version != UNREADABLE for each in sent.values())
            try:
                is_whole &= self._has_held_still(before, sent, may_tear)
            except OSError:
                is_whole = False
        self._talk.send(Seal(is_whole=is_whole))
        if is_whole and self._room:
            self._room.keep(items)
        return sent if is_whole else None

    def _look(self, family: Family) -> dict[str, os.stat_result | None]:
        return {e: self._listing.status(e) for e in family if not is_too_deep(e)}

    def _send_one(self, status: os.stat_result | None, file: BinaryIO | None) -> Sent:
        if not (status and file):
            return Sent(FOLDER, FOLDER) if status else Sent(ABSENT)
        # Before it is read, as a change in the meantime must not settle unseen.
        stamp = Found.of(status).lasting_stamp
        digest = send_content(self._talk, file, status.st_size)
        version = version_of(status.st_mode, digest) if digest else UNREADABLE
        return Sent(version, stamp, status.st_size)

    def _has_held_still(
        self,
        before: Mapping[str, os.stat_result | None],
        sent: Mapping[str, Sent],
        may_tear: bool,
    ) -> bool:
        """A log may have grown, and so may a database's journal."""
        head, *journals = before
        is_database = any(map(before.get, journals)) or self._is_database(head)
        if may_tear and not is_database:
            return True
        for path, now in self._look(tuple(before)).items():
            # SQLite makes this one anew.
            if journals and path.endswith(SHARED_MEMORY):
                continue
            is_same = _stamp(now) == _stamp(before[path])
            if (one := sent.get(path)) is None or one.version in (ABSENT, FOLDER):
                if not is_same:
                    return False
            elif not (is_same and one.stamp) and (
                (is_database and path == head and not is_same)
                or self._listing.version(path, one.size) != one.version
            ):
                return False
        return True

    def _is_database(self, path: str) -> bool:
        with suppress(OSError), self._listing.open(path) as file:
            return file.read(len(_DATABASE)) == _DATABASE
        return False


def _stamp(status: os.stat_result | None) -> str:
    return Found.of(status).stamp if status else ""


def item_of(path: str, status: os.stat_result | None) -> Item:
    """Return what announces a file or a folder, or that there is none."""
    if status is None:
        return Item(path=os.fsencode(path))
    if stat.S_ISDIR(status.st_mode):
        return Item(path=os.fsencode(path), kind=Item.KIND_FOLDER)
    return Item(
        path=os.fsencode(path),
        kind=Item.KIND_FILE,
        size=status.st_size,
        mode=status.st_mode,
        modified_ns=max(-_LATEST_NS, min(status.st_mtime_ns, _LATEST_NS)),
    )


def send_content(talk: Talk, file: BinaryIO, size: int) -> str | None:
    """Send exactly so many bytes. Return their digest, unless some were made up."""
    digest = sha256()
    with suppress(OSError):
        for chunk in chunks(file, size):
            talk.write(chunk)
            digest.update(chunk)
            size -= len(chunk)
    for start in range(0, size, CHUNK_BYTES):
        talk.write(bytes(min(CHUNK_BYTES, size - start)))
    return None if size else digest.hexdigest()
