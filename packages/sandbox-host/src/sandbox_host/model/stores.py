"""Files with the envelope of a Home Assistant store. The functions here block.

They are read and written without a running Home Assistant, which is not there yet at
boot, nor on the command line.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
import json
from pathlib import Path
from typing import Any

from homeassistant.helpers.storage import Store

from ..util.disk import DAMAGE, envelope, write_file
from ..util.unwritten import BACKLOG
from .errors import NewerFormatError, PlacementError


class GrowingStore(Store[dict[str, Any]]):
    """For a running home, a store whose versions only add keys that may be absent."""

    async def _async_migrate_func(
        self, old_major_version: int, old_minor_version: int, old_data: dict[str, Any]
    ) -> dict[str, Any]:
        return old_data


def save_store(path: Path, version: int, data: Any) -> None:
    """Write one of the integration's own files, whole or not at all."""
    write_file(path, envelope(path, version, data))


@contextmanager
def reading_store(
    path: Path, version: int, upgrade: Callable[[Any, int], Any] = lambda data, _: data
) -> Iterator[Any]:
    """Give the data of one of the integration's own files, or None without one.

    `upgrade` gets the data and the version that they were stored in.
    """
    with reading(path) as content:
        if content is None:
            yield None
            return
        stored = json.loads(content)
        if stored["version"] > version:
            raise NewerFormatError(
                f"{path} has version {stored['version']}, from a newer Sandbox"
            )
        yield upgrade({**stored["data"]}, stored["version"])


@contextmanager
def reading(path: Path) -> Iterator[bytes | None]:
    """Give a file's content, or None without a file. What fails within is damage."""
    try:
        content = BACKLOG.read(path)
    except OSError as err:
        raise PlacementError(f"{path} cannot be read: {err.strerror}") from err
    try:
        yield content
    except DAMAGE as err:
        raise PlacementError(
            f"{path} is damaged ({err!r}). Restore it from a backup"
        ) from err
