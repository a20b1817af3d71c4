"""The file that marks main's copy of a remote group's private folder.

It lies in the copy, so that it is lost and restored together with it. A child that ran
on main may have written it, which can mislead only about that group's own files.
Everything here blocks.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
import json
from pathlib import Path, PurePath
from typing import Final
from uuid import UUID

from sandbox_protocol.folders import nofollow
from sandbox_protocol.folders.listing import MARKER
from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.limits import KIB

from ...util.disk import DAMAGE, envelope, write_file

VERSION: Final = 1


@dataclass(frozen=True, slots=True)
class Marker:
    """Which copy this is, and how fresh."""

    copy_id: UUID
    as_of: datetime | None = None
    """When it was last known to be as the client's folder."""
    is_complete: bool = False
    """Whether it has all that the last process wrote."""


def read_marker(folder: Path) -> Marker | None:
    """Return a copy's marker. Without one, the client merges and deletes nothing."""
    with suppress(OSError, *DAMAGE):
        stored = json.loads(nofollow.read_file(folder, PurePath(MARKER), KIB))
        if stored["version"] == VERSION:
            data = stored["data"]
            as_of = datetime.fromisoformat(data["as_of"]) if data["as_of"] else None
            return Marker(UUID(data["copy_id"]), as_of, bool(data["is_complete"]))
    return None


def write_marker(folder: Path, marker: Marker) -> None:
    """Replace a copy's marker, and make the folder if there is none."""
    data = {
        "copy_id": marker.copy_id.hex,
        "as_of": marker.as_of.isoformat() if marker.as_of else None,
        "is_complete": marker.is_complete,
    }
    remove_tree(path := folder / MARKER)
    write_file(path, envelope(path, VERSION, data))
