"""The files in which a client remembers what it has, out of any child's reach."""

from contextlib import suppress
import json
import os
from pathlib import Path, PurePath
from typing import Any

from . import nofollow


def read_record(path: Path, version: int) -> dict[str, Any]:
    """Return a record. One that is lost, damaged or of another version is empty.

    That costs a comparison or a transfer, and loses no file.
    """
    with suppress(FileNotFoundError, LookupError, TypeError, ValueError):
        if (stored := json.loads(path.read_bytes()))["version"] == version:
            return {**stored["data"]}
    return {}


def write_record(path: Path, version: int, data: dict[str, Any]) -> None:
    """Replace a record, whole or not at all, so that it outlasts a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (new := path.with_name(f"{path.name}.new")).open("w") as file:
        file.write(json.dumps({"version": version, "data": data}))
        file.flush()
        os.fsync(file.fileno())
    new.replace(path)
    with nofollow.open_folder(path.parent, PurePath()) as folder:
        os.fsync(folder)
