"""Keeps in memory what a full disk refuses, until it can be written.

There is one backlog for the process, as there is one disk. Everything here blocks.
"""

from collections.abc import Callable
import errno
import logging
from pathlib import Path
from threading import RLock

from .disk import write_file

_LOGGER = logging.getLogger(__name__)

# These are the machine's, and may pass. Any other is the fault of whoever writes.
_PASSING = (errno.EDQUOT, errno.EIO, errno.ENOSPC, errno.EROFS)


class Backlog:
    """Reads and writes files. A reader gets what was last written, saved or not."""

    def __init__(self) -> None:
        """Start with nothing waiting."""
        self._lock = RLock()
        self._waiting: dict[Path, tuple[bytes, int]] = {}
        self.cause = ""
        """Why the last write failed."""
        self.listeners: list[Callable[[], object]] = []
        """These are told, in the writer's thread, when a first file has to wait."""

    def read(self, path: Path) -> bytes | None:
        """Return a file's content, or None if there is no such file."""
        if waiting := self._waiting.get(path):
            return waiting[0]
        try:
            return path.read_bytes()
        except FileNotFoundError:
            return None

    def write(self, path: Path, content: bytes, mode: int = 0o644) -> None:
        """Replace a file, whole or not at all, now or when there is room."""
        try:
            self._write(path, content, mode)
        except OSError as err:
            if err.errno not in _PASSING:
                raise
            with self._lock:
                is_first, self.cause = not self._waiting, str(err.strerror)
                self._waiting[path] = (content, mode)
            if is_first:
                _LOGGER.error("Cannot save data, so it waits in memory: %s", self.cause)
                for listener in list(self.listeners):
                    listener()

    def _write(self, path: Path, content: bytes, mode: int) -> None:
        # Else a retry could replace newer content.
        with self._lock:
            write_file(path, content, mode)
            self._waiting.pop(path, None)

    def remove(self, path: Path) -> None:
        """Remove a file, if there is one."""
        with self._lock:
            self._waiting.pop(path, None)
            path.unlink(missing_ok=True)

    def sizes(self, folder: Path) -> dict[Path, int]:
        """Return the size of each file below a folder that waits."""
        waiting = self._waiting.copy().items()
        return {p: len(each[0]) for p, each in waiting if p.is_relative_to(folder)}

    def retry(self) -> bool:
        """Write what waits, and return whether all is written."""
        # In their order, so that a placement is stored before the data that needs it.
        for path in self._waiting.copy():
            with self._lock:
                try:
                    if waiting := self._waiting.get(path):
                        self._write(path, *waiting)
                except OSError as err:
                    self.cause = str(err.strerror)
        return not self._waiting


BACKLOG = Backlog()
