"""Makes and removes the copies in one private folder.

The child can change anything there at any time, so no link is followed, and what is a
copy is recorded where only main can write. A name is recorded before its copy is made
and struck after it is removed, so being killed leaves no copy unaccounted for.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
import os
from pathlib import Path, PurePath
import stat
import time

from sandbox_protocol.folders import nofollow

from . import limits
from .const import COPIES_FOLDER, PRIVATE_FOLDER
from .stores import reading_store, save_store

VERSION = 1

_UNFINISHED = ".sandbox-copy"
_READ_ONLY = 0o444
# A file's times are coarse, so one that has just changed can change again unnoticed.
_SETTLED_SECONDS = 2

type _Stamp = tuple[int, ...]


def groups_with_copies(config_dir: Path) -> list[str]:
    """Return the groups that have any copy."""
    return sorted(each.stem for each in (config_dir / COPIES_FOLDER).glob("*.json"))


class CopyFolder:
    """One group's copies. Hold the lock on moves to change them."""

    def __init__(self, config_dir: Path, group: str) -> None:
        """Name the folder."""
        self.changes = 0
        """How many copies have been written or removed."""
        self._config_dir = config_dir
        self._root = config_dir / PRIVATE_FOLDER / group
        self._record = config_dir / COPIES_FOLDER / f"{group}.json"
        self._files: set[PurePath] = set()
        self._folders: set[PurePath] = set()
        """Those that were made to hold copies."""
        self._alike: dict[PurePath, tuple[_Stamp, _Stamp]] = {}
        """Each original and its copy, as they were when last found to be alike."""

    def paths(self) -> set[PurePath]:
        """Return the copies, and the folders that are there only to hold them."""
        self._load()
        paths = set(self._files)
        for folder in sorted(self._folders, reverse=True):
            with suppress(OSError):
                names = nofollow.listing(self._root, folder)
                if all(folder / name in paths for name in names):
                    paths.add(folder)
        return paths

    def read(self, path: PurePath) -> bytes | None:
        """Return the content of a copy, or None if there is no such copy."""
        with suppress(OSError):
            if path in self._files:
                return nofollow.read_file(
                    self._root, path, limits.MAX_COPIED_FILE_BYTES
                )
        return None

    def update(
        self, originals: Mapping[PurePath, os.stat_result]
    ) -> dict[PurePath, str]:
        """Have copies of these files and of no others. Return what failed, and why."""
        self._load()
        before = set(self._files), set(self._folders)
        failed = self._remove(self._files - originals.keys(), originals)
        failed |= self._claim(each for each in originals if each not in self._files)
        if (self._files, self._folders) != before:
            self._save()
        for path in self._files.intersection(originals):
            try:
                with suppress(FileNotFoundError):
                    self._copy(path, originals[path])
            except OSError as err:
                failed[path] = err.strerror or str(err)
        return failed

    def _load(self) -> None:
        with reading_store(self._record, VERSION) as data:
            self._files = set(map(PurePath, data["files"] if data else ()))
            self._folders = set(map(PurePath, data["folders"] if data else ()))

    def _save(self) -> None:
        if self._files or self._folders:
            lists = {"files": self._files, "folders": self._folders}
            data = {key: sorted(map(str, paths)) for key, paths in lists.items()}
            self._record.parent.parent.mkdir(exist_ok=True)
            save_store(self._record, VERSION, data)
        else:
            self._record.unlink(missing_ok=True)

    def _status(self, path: PurePath) -> os.stat_result | None:
        try:
            with nofollow.open_folder(self._root, path.parent) as folder:
                return os.lstat(path.name, dir_fd=folder)
        except FileNotFoundError:
            return None

    def _remove(
        self, paths: Collection[PurePath], kept: Iterable[PurePath]
    ) -> dict[PurePath, str]:
        failed = {}
        for path in paths:
            try:
                with (
                    # The child has put something else in its place, or in a folder's.
                    suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError),
                    nofollow.open_folder(self._root, path.parent) as folder,
                ):
                    os.unlink(path.name, dir_fd=folder)
            except OSError as err:
                failed[path] = f"its old copy cannot be removed ({err.strerror})"
            else:
                self.changes += 1
                self._files.remove(path)
                self._alike.pop(path, None)
        if paths:
            needed = {each for path in (*kept, *self._files) for each in path.parents}
            for path in sorted(self._folders - needed, reverse=True):
                self._folders.remove(path)
                with (
                    suppress(OSError),
                    nofollow.open_folder(self._root, path.parent) as folder,
                ):
                    os.rmdir(path.name, dir_fd=folder)
            with suppress(OSError):
                (self._root / _UNFINISHED).unlink()
        return failed

    def _claim(self, paths: Iterable[PurePath]) -> dict[PurePath, str]:
        """Take for copies those of the names that are free."""
        failed = {}
        for path in paths:
            try:
                if self._status(path):
                    raise FileExistsError
                self._folders.update(
                    each for each in path.parents[:-1] if not self._status(each)
                )
            except OSError:
                failed[path] = "a file of the sandbox's own is in the way"
            else:
                self._files.add(path)
        return failed

    def _copy(self, path: PurePath, original: os.stat_result) -> None:
        copy = self._status(path)
        if copy and self._alike.get(path) == (_stamp(original), _stamp(copy)):
            return
        with nofollow.open_file(self._config_dir, path) as file:
            # What has been replaced or has grown since it was chosen waits a turn.
            if not os.path.samestat(os.fstat(file.fileno()), original):
                return
            if len(content := file.read(original.st_size + 1)) > original.st_size:
                return
        if not (copy and _is_read_only_file(copy) and self.read(path) == content):
            # A copy that changes gets the present time, or a reader that looked just
            # before would take it for older than its own last look.
            self._write(path, content, None if copy else original.st_mtime_ns)
            self.changes += 1
        elif time.time() - max(original.st_ctime, copy.st_ctime) > _SETTLED_SECONDS:
            self._alike[path] = _stamp(original), _stamp(copy)

    def _write(self, path: PurePath, content: bytes, time_ns: int | None) -> None:
        self._root.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with (
            nofollow.open_folder(self._root, PurePath()) as root,
            nofollow.open_folder(self._root, path.parent, create=True) as folder,
        ):
            try:
                with suppress(FileNotFoundError):
                    os.unlink(_UNFINISHED, dir_fd=root)
                new = os.open(_UNFINISHED, flags, _READ_ONLY, dir_fd=root)
                with os.fdopen(new, "wb") as file:
                    file.write(content)
                    file.flush()
                    if time_ns is not None:
                        os.utime(new, ns=(time_ns, time_ns))
                os.rename(_UNFINISHED, path.name, src_dir_fd=root, dst_dir_fd=folder)
            except OSError:
                with suppress(OSError):
                    os.unlink(_UNFINISHED, dir_fd=root)
                raise


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_read_only_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IWUSR
