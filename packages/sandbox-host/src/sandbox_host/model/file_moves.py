"""Copies and removes files, by their paths in the config folder.

A child decides what is in its private folder, so no link is followed below a root.
A move is first planned while the child runs, so that holds at each use too.
"""

from collections.abc import Callable, Container, Iterator
from contextlib import suppress
import os
from pathlib import Path, PurePath
import shutil
import stat
from typing import BinaryIO

from sandbox_protocol.folders import nofollow
from sandbox_protocol.text import shown

from .const import PRIVATE_FOLDER, STORES_FOLDER
from .errors import PlacementError
from .file_names import STORAGE

_CHUNK_BYTES = 64 * 1024


def _root(path: PurePath) -> PurePath:
    """Return the deepest folder around a path that only main or the user can make."""
    for folder in (PurePath(STORES_FOLDER), PurePath(PRIVATE_FOLDER)):
        if path.is_relative_to(folder):
            return PurePath(*path.parts[: len(folder.parts) + 1])
    return STORAGE if path.is_relative_to(STORAGE) else PurePath()


def is_shared(path: PurePath) -> bool:
    """Return whether a path is a folder in which any integration may keep files."""
    return path == _root(path) or path.name == STORAGE.name


def _steps(path: PurePath) -> list[PurePath]:
    """Return a path and the folders around it, innermost first, without its root."""
    return [path, *path.parents][: len(path.parts) - len(_root(path).parts)]


class Files:
    """The files of one config folder."""

    def __init__(self, config_dir: Path, unseen: Container[PurePath] = ()) -> None:
        """Name the folder, and the paths that count as not being there."""
        self.config_dir = config_dir
        self._unseen = unseen

    def _split(self, path: PurePath) -> tuple[Path, PurePath]:
        root = _root(path)
        return self.config_dir / root, path.relative_to(root)

    def _mode(self, path: PurePath) -> int:
        if path in self._unseen:
            return 0
        try:
            return (self.config_dir / path).lstat().st_mode
        except FileNotFoundError, NotADirectoryError:
            return 0

    def obstacle(self, path: PurePath) -> PurePath | None:
        """Return the link or file that lies where a path needs a folder, if any."""
        for folder in reversed(_steps(path)[1:]):
            if (mode := self._mode(folder)) and not stat.S_ISDIR(mode):
                return folder
        return None

    def exists(self, path: PurePath) -> bool:
        """Return whether anything is there, and not behind a link."""
        return not self.obstacle(path) and bool(self._mode(path))

    def is_file(self, path: PurePath) -> bool:
        """Return whether a regular file is there."""
        return not self.obstacle(path) and stat.S_ISREG(self._mode(path))

    def is_folder(self, path: PurePath) -> bool:
        """Return whether a folder is there."""
        if path == _root(path):
            return (self.config_dir / path).is_dir()
        return not self.obstacle(path) and stat.S_ISDIR(self._mode(path))

    def is_read_only(self, path: PurePath) -> bool:
        """Return whether a file's owner may not write to it."""
        return not self._mode(path) & stat.S_IWUSR

    def size(self, path: PurePath) -> int:
        """Return a file's size."""
        return (self.config_dir / path).lstat().st_size

    def listing(self, path: PurePath) -> list[str]:
        """Return the names in a folder, and none for anything else."""
        if not self.is_folder(path):
            return []
        names = nofollow.listing(*self._split(path))
        return [name for name in names if path / name not in self._unseen]

    def open(self, path: PurePath) -> BinaryIO:
        """Open a regular file for reading."""
        return nofollow.open_file(*self._split(path))

    def have_same_content(self, one: PurePath, other: PurePath) -> bool:
        """Return whether two regular files are alike."""
        with self.open(one) as first, self.open(other) as second:
            while (chunk := first.read(_CHUNK_BYTES)) == second.read(_CHUNK_BYTES):
                if not chunk:
                    return True
        return False

    def leaves(self, path: PurePath) -> Iterator[PurePath]:
        """Give all at or below a path, except folders that hold something."""
        todo = [path] if self.exists(path) else []
        while todo:
            path = todo.pop()
            if names := self.listing(path):
                todo += (path / name for name in reversed(names))
            else:
                yield path

    def copy(self, source: PurePath, target: PurePath) -> None:
        """Copy a file or an empty folder, so that it outlasts a power cut."""
        if obstacle := self.obstacle(source) or self.obstacle(target):
            raise PlacementError(f"{shown(obstacle)} is no longer a folder")
        root, inner = self._split(target)
        root.mkdir(parents=True, exist_ok=True)
        with nofollow.open_folder(root, inner.parent, create=True) as folder:
            if self.is_folder(source):
                os.mkdir(inner.name, dir_fd=folder)
            else:
                with self.open(source) as old:
                    _copy_file(old, folder, inner.name)
            os.fsync(folder)
        for outer in _root(target).parents:
            with nofollow.open_folder(self.config_dir / outer, PurePath()) as folder:
                os.fsync(folder)

    def remove(self, path: PurePath) -> None:
        """Remove a file or an empty folder, and the folders that this empties."""
        if self.obstacle(path):
            return
        if self.is_file(path):
            self._in_parent(os.unlink, path)
        # Home Assistant serves `/local` only if it finds this folder as it starts.
        for folder in (each for each in _steps(path) if each != PurePath("www")):
            with suppress(OSError):
                self._in_parent(os.rmdir, folder)

    def _in_parent(self, function: Callable[..., None], path: PurePath) -> None:
        root, inner = self._split(path)
        with nofollow.open_folder(root, inner.parent) as folder:
            function(inner.name, dir_fd=folder)


def _copy_file(old: BinaryIO, folder: int, name: str) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with os.fdopen(os.open(name, flags, 0o600, dir_fd=folder), "wb") as new:
        shutil.copyfileobj(old, new)
        new.flush()
        status = os.fstat(old.fileno())
        os.fchmod(new.fileno(), status.st_mode & 0o777)
        os.utime(new.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
        os.fsync(new.fileno())
