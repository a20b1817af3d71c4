"""Reads and writes Sandbox's own files, without Home Assistant's help."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
import fcntl
import json
import os
from pathlib import Path
from tempfile import mkstemp
from typing import Any, Final

DAMAGE: Final = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What a file that has the wrong content raises in the code that reads it."""


def write_file(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace a file, whole or not at all, so that it outlasts a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    with _opened(path.parent) as folder:
        os.fsync(folder)


def envelope(path: Path, version: int, data: Any) -> bytes:
    """Return data as the content of one of Home Assistant's stores."""
    stored = {"version": version, "minor_version": 1, "key": path.name, "data": data}
    return json.dumps(stored, indent=2).encode()


def read_data(path: Path) -> Any:
    """Return a store's data, or an empty dictionary if it cannot be read."""
    with suppress(OSError, *DAMAGE):
        return {**json.loads(path.read_bytes())["data"]}
    return {}


def is_store(path: Path) -> bool:
    """On main, stores lie among other files. Only their envelope tells."""
    with suppress(*DAMAGE), path.open("rb") as file:
        if file.peek().lstrip().startswith(b"{"):
            return bool({"version", "key", "data"} <= json.load(file).keys())
    return False


def listing(folder: Path) -> list[str]:
    """Return the names in a folder, and none for anything else."""
    with suppress(FileNotFoundError, NotADirectoryError):
        return sorted(each.name for each in folder.iterdir())
    return []


@contextmanager
def locked(config_dir: Path) -> Iterator[None]:
    """Wait for any other move. A start waits too, so it never meets half of one."""
    with _opened(config_dir) as descriptor:
        # NFS locks no folders.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
