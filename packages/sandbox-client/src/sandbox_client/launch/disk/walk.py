"""Adds up what a child has on disk, a file at a time, while the child changes it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
import os
from pathlib import Path
import stat
from typing import Final

from sandbox_protocol.limits import KIB

ENTRY_BYTES: Final = 4 * KIB
"""The least that a name counts for, so that empty files do not use up the inodes."""

# To remember smaller ones too would take much memory, and they add little twice.
_REMEMBERED_BYTES = 64 * KIB
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Walk:
    """One measurement. It yields sizes, so that whoever adds them up can pause."""

    def __init__(self) -> None:
        """Start with nothing counted."""
        self._counted: set[tuple[int, int]] = set()

    def sizes(self, folders: Iterable[str], pids: Iterable[int]) -> Iterator[int]:
        """Yield what is in these folders, and what is deleted but still open."""
        devices = set()
        for folder in folders:
            with suppress(OSError):
                devices.add(Path(folder).stat().st_dev)
                yield from self._below(os.path.realpath(folder))
        for pid in pids:
            with suppress(OSError):
                for link in Path(f"/proc/{pid}/fd").iterdir():
                    yield self._if_deleted(link, devices)

    def _size(self, status: os.stat_result) -> int:
        # A hole takes no room here, but it does in a backup, and when it is filled.
        size = max(status.st_size, status.st_blocks * 512, ENTRY_BYTES)
        if size >= _REMEMBERED_BYTES:
            # It may have two names, or have moved ahead of the walk.
            if _identity(status) in self._counted:
                return ENTRY_BYTES
            self._counted.add(_identity(status))
        return size

    def _if_deleted(self, link: Path, devices: set[int]) -> int:
        with suppress(OSError):
            # The name first, since the status of a file on a share may take long.
            if link.readlink().name.endswith(" (deleted)"):
                status = link.stat()
                if status.st_dev in devices:
                    return self._size(status)
        return 0

    def _below(self, root: str) -> Iterator[int]:
        """Go down and up with one descriptor, so that no depth is too much."""
        here = _open(root, None)
        try:
            device = os.fstat(here).st_dev
            way: list[tuple[tuple[int, int], list[str]]] = []
            is_new = True
            while True:
                if is_new:
                    way.append((_identity(os.fstat(here)), []))
                    yield from self._within(here, device, way[-1][1])
                if is_new := bool(way[-1][1]):
                    try:
                        there = _open(way[-1][1].pop(), here)
                    except OSError:
                        is_new = False
                        continue
                elif way.pop() and way:
                    there = os.open("..", _FOLDER, dir_fd=here)
                else:
                    return
                os.close(here)
                here = there
                if not is_new and _identity(os.fstat(here)) != way[-1][0]:
                    # The folder was moved, and further up may be outside.
                    return
        finally:
            os.close(here)

    def _within(self, folder: int, device: int, subfolders: list[str]) -> Iterator[int]:
        with os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    # What is mounted there is the user's doing.
                    if stat.S_ISDIR(status.st_mode):
                        if status.st_dev != device:
                            continue
                        subfolders.append(entry.name)
                    yield self._size(status)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _open(name: str, parent: int | None) -> int:
    """Open a folder, even one that the child has closed to its own user."""
    if not os.access(name, os.R_OK | os.X_OK, dir_fd=parent):
        # Python raises the last two if a link has been swapped in.
        with suppress(OSError, NotImplementedError, ValueError):
            mode = os.lstat(name, dir_fd=parent).st_mode & 0o777 | 0o500
            os.chmod(name, mode, dir_fd=parent, follow_symlinks=False)
    return os.open(name, _FOLDER, dir_fd=parent)
