"""Opens what lies below a trusted folder, and follows no link on the way.

Each step is taken from the descriptor of the last, so it does not matter what is
swapped meanwhile. Everything here blocks.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
import errno
import os
from pathlib import Path, PurePath
import stat
from typing import BinaryIO

_FOLDER = os.O_RDONLY | os.O_DIRECTORY


@contextmanager
def open_folder(root: Path, path: PurePath, create: bool = False) -> Iterator[int]:
    """Give the descriptor of a folder below `root`."""
    descriptor = os.open(root, _FOLDER)
    try:
        for name in path.parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
                    os.fsync(descriptor)
            outer = descriptor
            descriptor = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=outer)
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


def open_file(root: Path, path: PurePath) -> BinaryIO:
    """Open a regular file below `root` for reading."""
    # Opening a pipe would wait for a writer, and opening a device may act on it.
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with open_folder(root, path.parent) as folder:
        if stat.S_ISREG(os.lstat(path.name, dir_fd=folder).st_mode):
            descriptor = os.open(path.name, flags, dir_fd=folder)
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                return os.fdopen(descriptor, "rb")
            os.close(descriptor)
    raise OSError(errno.EINVAL, "it is a link or a special file", str(path))


def read_file(root: Path, path: PurePath, limit: int) -> bytes:
    """Return the content of a regular file below `root`, of at most `limit` bytes."""
    with open_file(root, path) as file:
        if len(content := file.read(limit + 1)) > limit:
            raise OSError(errno.EFBIG, f"it has over {limit} bytes", str(path))
    return content


def listing(root: Path, path: PurePath) -> list[str]:
    """Return the names in a folder below `root`, in order."""
    with open_folder(root, path) as folder:
        return sorted(os.listdir(folder))  # noqa: PTH208
