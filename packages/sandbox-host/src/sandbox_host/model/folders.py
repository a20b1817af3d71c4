"""A group's places on disk. Everything here blocks."""

from contextlib import suppress
import os
from pathlib import Path
import stat
import sys
from threading import Lock
from zlib import crc32

from homeassistant.const import __version__
from homeassistant.util import dt as dt_util
from homeassistant.util.file import WriteError

from sandbox_protocol.processes.folders import prepare_folders
from sandbox_protocol.text import one_line

from ..util.disk import write_file
from ..util.unwritten import BACKLOG
from . import limits
from .const import PRIVATE_FOLDER, REQUIREMENTS_FOLDER, STORES_FOLDER, TEMP_FOLDER


class GroupFolders:
    """The private folder, the requirements and the stores of one group."""

    def __init__(
        self, config_dir: str | Path, group: str, python: str | None = None
    ) -> None:
        """Name the folders, without making them."""
        self.config = root = Path(config_dir).absolute()
        self.private = root / PRIVATE_FOLDER / group
        # Packages chosen under one release's constraints must not outlive them.
        release = f"{__version__}-{sys.implementation.cache_tag}"
        # What is installed there is only what one interpreter lacks.
        release += f"-{crc32(os.fsencode(python)):08x}" if python else ""
        self.requirements = root / REQUIREMENTS_FOLDER / group / release
        self.temp = root / TEMP_FOLDER / group / "child"
        self.stores = StoreFolder(root / STORES_FOLDER / group)

    def prepare(self) -> None:
        """Drop temp files and other releases' requirements, and make the folders."""
        prepare_folders(self.private, self.temp, self.requirements)

    def own_requirements(self) -> None:
        """Replace each file that is a link to another group's with a copy.

        Call this before an installer runs, which could change the file for both.
        """
        for folder, _, names in self.requirements.walk(on_error=_raise):
            for path in (folder / each for each in names):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                    write_file(path, path.read_bytes(), status.st_mode & 0o777)
                    # Else its bytecode would be out of date.
                    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def _raise(error: OSError) -> None:
    raise error


class StoreRefusedError(WriteError):
    """A store is past a limit of the sandbox's. The disk is not at fault."""


class StoreFolder:
    """The files of a group's stores, which only main touches."""

    def __init__(self, root: Path) -> None:
        """Name the folder."""
        self._root = root
        self._lock = Lock()
        self._sizes: dict[Path, int] | None = None
        self._total = 0

    def read(self, key: str) -> bytes | None:
        """Return a store's content, or None if there is none."""
        with self._lock:
            return BACKLOG.read(self._path(key))

    def write(self, key: str, content: bytes) -> None:
        """Replace a store's content, whole or not at all. On a full disk it waits."""
        path = self._path(key)
        with self._lock:
            if self._sizes is None:
                files = (each for each in self._root.rglob("*") if each.is_file())
                self._sizes = {each: each.stat().st_size for each in files}
                self._sizes |= BACKLOG.sizes(self._root)
                self._total = sum(self._sizes.values())
            total = self._total - self._sizes.get(path, 0) + len(content)
            if (
                len(self._sizes) + (path not in self._sizes)
                > limits.MAX_STORES_PER_GROUP
            ):
                raise StoreRefusedError(
                    f"A sandbox may have {limits.MAX_STORES_PER_GROUP} stores"
                )
            if total > limits.MAX_STORE_BYTES_PER_GROUP:
                raise StoreRefusedError(
                    f"A sandbox may store {limits.MAX_STORE_BYTES_PER_GROUP} bytes"
                )
            try:
                BACKLOG.write(path, content, 0o600)
            except OSError as err:
                raise WriteError(err) from err
            self._sizes[path], self._total = len(content), total

    def remove(self, key: str) -> None:
        """Remove a store, if it exists."""
        with self._lock:
            BACKLOG.remove(path := self._path(key))
            if self._sizes:
                self._total -= self._sizes.pop(path, 0)
            # No quota counts folders, so empty ones must not pile up.
            with suppress(OSError):
                for folder in Path(key).parents[:-1]:
                    (self._root / folder).rmdir()

    def set_aside(self, key: str) -> str:
        """Rename a corrupt store, and return where it is now."""
        path = self._path(key)
        with self._lock:
            self._sizes = None
            BACKLOG.retry()
            aside = path.with_name(
                f"{path.name}.corrupt.{dt_util.utcnow().isoformat()}"
            )
            return str(path.rename(aside))

    def _path(self, key: str) -> Path:
        if (
            not key.isprintable()
            or len(key.encode()) > limits.MAX_STORE_KEY_BYTES
            or any(part in ("", ".", "..") for part in key.split("/"))
            or (self._root / key).resolve() != self._root.resolve() / key
        ):
            raise StoreRefusedError(
                f"'{one_line(key)}' is no store key: that is a relative path without"
                f" '..' or links, of at most {limits.MAX_STORE_KEY_BYTES} bytes"
            )
        return self._root / key
