"""Files with the envelope of a Home Assistant store. Everything here blocks.

They are read and written without a running Home Assistant, which is not there yet at
boot, nor on the command line.
"""

from collections.abc import Iterator
from contextlib import contextmanager
import json
from pathlib import Path
from typing import Any

from homeassistant.util.file import write_utf8_file_atomic

from .errors import PlacementError


def save_store(path: Path, version: int, data: Any) -> None:
    """Write one of the integration's own files, whole or not at all."""
    stored = {"version": version, "minor_version": 1, "key": path.name, "data": data}
    path.parent.mkdir(exist_ok=True)
    write_utf8_file_atomic(str(path), json.dumps(stored, indent=2))


@contextmanager
def reading_store(path: Path, version: int) -> Iterator[Any]:
    """Give the data of one of the integration's own files, or None without one."""
    with reading(path) as content:
        if content is None:
            yield None
            return
        stored = json.loads(content)
        if stored["version"] > version:
            raise PlacementError(
                f"{path} has version {stored['version']}, from a newer Sandbox"
            )
        yield {**stored["data"]}


@contextmanager
def reading(path: Path) -> Iterator[bytes | None]:
    """Give a file's content, or None without a file. What fails within is damage."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = None
    except OSError as err:
        raise PlacementError(f"{path} cannot be read: {err.strerror}") from err
    try:
        yield content
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as err:
        raise PlacementError(
            f"{path} is damaged ({err!r}). Restore it from a backup"
        ) from err
