"""What is in a folder that a child may be changing. No link is followed.

Only folders and regular files cross. Anything else is *skipped*: it is not taken for
deleted, and neither side touches that name.
"""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
import os
from pathlib import Path, PurePath
import stat
import time
from typing import BinaryIO, Final, NamedTuple, Self

from ..errors import ProtocolError
from ..limits import (
    CHUNK_BYTES,
    MAX_FOLDER_DEPTH,
    MAX_FOLDER_NAMES,
    MAX_FOLDER_PATH_BYTES,
    SETTLED_SECONDS,
)
from . import nofollow

MARKER: Final = ".sandbox-mirror"
"""In main's copy. Without it the copy counts as lost, and not as emptied."""
UNFINISHED: Final = ".sandbox-copy"
# No backup has the cache, and uploads pass through it.
_RESERVED = (MARKER, UNFINISHED, ".cache")
_MAX_NAME_BYTES = 255

ABSENT: Final = ""
FOLDER: Final = "folder"
UNREADABLE: Final = "unreadable"
"""The versions that name no content. A file's is its mode and its digest."""


class Found(NamedTuple):
    """A file or a folder, as it was at one time."""

    stamp: str
    size: int = 0
    is_settled: bool = True
    """Whether any later change is sure to give it another stamp."""

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        """Describe a folder or a regular file."""
        if stat.S_ISDIR(status.st_mode):
            return cls(FOLDER)
        modified, changed = status.st_mtime_ns, status.st_ctime_ns
        facts = (status.st_ino, status.st_mode, status.st_size, modified, changed)
        # A write sets both times to the present.
        is_fresh = modified == changed and (
            abs(time.time() - status.st_ctime) < SETTLED_SECONDS
        )
        return cls(
            "-".join(f"{each:x}" for each in facts), status.st_size, not is_fresh
        )

    @property
    def lasting_stamp(self) -> str:
        """Return the stamp, if a version may be remembered under it."""
        return self.stamp if self.is_settled else ""


@dataclass
class Listing:
    """All that lies below a folder, by relative path."""

    root: Path
    found: dict[str, Found] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    sockets: set[str] = field(default_factory=set)
    """Those of the skipped that hold no data."""
    _linked: dict[str, os.stat_result] = field(default_factory=dict)

    @classmethod
    def of(cls, root: Path) -> Self:
        """List a folder. Raise OSError if the folder itself cannot be read."""
        listing, todo = cls(root), deque([""])
        while todo:
            try:
                todo += listing._add_folder(path := todo.popleft())
            except OSError:
                if not path:
                    raise
                listing._skip(path)
        names = Counter(each.st_ino for each in listing._linked.values())
        for path, status in list(listing._linked.items()):
            # Its other name may be that of a secret.
            if names[status.st_ino] != status.st_nlink:
                listing._skip(path)
        return listing

    def _skip(self, path: str) -> None:
        self.found.pop(path, None)
        self._linked.pop(path, None)
        self.skipped.add(path)

    def _add_folder(self, parent: str) -> list[str]:
        room = MAX_FOLDER_NAMES - len(self.found) - len(self.skipped)
        folders = []
        with nofollow.open_folder(self.root, PurePath(parent)) as folder:
            with os.scandir(folder) as entries:
                names = [each.name for each in islice(entries, room + 1)]
            if len(names) > room:
                self._skip(parent)
                return []
            for name in sorted(names):
                if parent or name not in _RESERVED:
                    path = f"{parent}/{name}" if parent else name
                    if self._add(folder, name, path):
                        folders.append(path)
        return folders

    def _add(self, folder: int, name: str, path: str) -> bool:
        """Note one name, and return whether it is a folder to look into."""
        try:
            status = os.lstat(name, dir_fd=folder)
        except FileNotFoundError:
            return False
        is_file = stat.S_ISREG(status.st_mode)
        if (
            not (is_file or stat.S_ISDIR(status.st_mode))
            or is_too_deep(path)
            or (os.geteuid() and not os.access(name, os.R_OK, dir_fd=folder))
        ):
            self.skipped.add(path)
            if stat.S_ISSOCK(status.st_mode) or stat.S_ISFIFO(status.st_mode):
                self.sockets.add(path)
            return False
        self.found[path] = Found.of(status)
        if is_file and status.st_nlink > 1:
            self._linked[path] = status
        return not is_file

    def status(self, path: str) -> os.stat_result | None:
        """Return what is at a path now."""
        inner = PurePath(path)
        if len(os.fsencode(inner.name)) > _MAX_NAME_BYTES:
            return None
        try:
            with nofollow.open_folder(self.root, inner.parent) as folder:
                return os.lstat(inner.name, dir_fd=folder)
        except FileNotFoundError, NotADirectoryError:
            return None

    def open(self, path: str) -> BinaryIO:
        """Open a regular file that has no name outside the folder."""
        file = nofollow.open_file(self.root, PurePath(path))
        try:
            # By its name, since the file may have lost that since it was opened.
            named, known = self.status(path), self._linked.get(path)
            if not (
                named
                and os.path.samestat(named, os.fstat(file.fileno()))
                and (named.st_nlink == 1 or (known and os.path.samestat(named, known)))
            ):
                raise FileNotFoundError(path)
        except OSError:
            file.close()
            raise
        return file

    def version(self, path: str, size: int | None = None) -> str:
        """Read a file, or so much of it, and return its version."""
        try:
            with self.open(path) as file:
                status, digest = os.fstat(file.fileno()), sha256()
                for chunk in chunks(file, status.st_size if size is None else size):
                    digest.update(chunk)
        except OSError:
            return UNREADABLE
        return version_of(status.st_mode, digest.hexdigest())


def chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield the first bytes of a file, or fewer if it ends before."""
    while size and (chunk := file.read(min(size, CHUNK_BYTES))):
        size -= len(chunk)
        yield chunk


def kept_mode(mode: int) -> int:
    """Return what crosses of a file's mode."""
    return mode & 0o755 | stat.S_IRUSR


def version_of(mode: int, digest: str) -> str:
    """Return the version of a file."""
    return f"{kept_mode(mode):o}-{digest}"


def is_too_deep(path: str) -> bool:
    """Return whether a backup could fail at a path."""
    return (
        path.count("/") >= MAX_FOLDER_DEPTH
        or len(os.fsencode(path)) > MAX_FOLDER_PATH_BYTES
    )


def above(path: str) -> Iterator[str]:
    """Yield the folders around a path, from the inside, and last the empty path."""
    while path:
        yield (path := path.rpartition("/")[0])


def is_within(path: str, places: set[str]) -> bool:
    """Return whether a path is at or below one of these."""
    return bool(places) and not places.isdisjoint((path, *above(path)))


def checked_path(raw: bytes) -> str:
    """Return a peer's path, if a listing could have it."""
    path, names = os.fsdecode(raw), raw.split(b"/")
    if (
        b"\0" in raw
        or any(e in (b"", b".", b"..") or len(e) > _MAX_NAME_BYTES for e in names)
        or os.fsdecode(names[0]) in _RESERVED
        or is_too_deep(path)
    ):
        raise ProtocolError(f"{raw[:100]!r} is no path within a private folder")
    return path
