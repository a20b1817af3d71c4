"""What to tell the user about a move to or from a sandbox on another machine."""

from collections.abc import Collection, Iterator
from pathlib import Path, PurePath
from typing import Final

from homeassistant.util import dt as dt_util

from ...model.file_names import file_path
from ...util.phrases import Phrase
from .mirror_marker import read_marker

_OLD_COPY: Final = "move_note.old_copy"
_NO_COPY: Final = "move_note.no_copy"


def machine_notes(
    config_dir: Path, remote: Collection[str], sides: Collection[str], group: str
) -> Iterator[Phrase]:
    """Yield the notes on a move from these sides to a group. This blocks."""
    leaving = sorted({*sides} - {group})
    if leaving and group in remote:
        yield Phrase("move_note.elsewhere", {"group": group})
    for side in (each for each in leaving if each in remote):
        yield Phrase("move_note.back_here", {"group": side})
        folder = config_dir / file_path(side, PurePath())
        if not folder.exists():
            yield Phrase(_NO_COPY, {"group": side})
        elif (
            (marker := read_marker(folder)) and marker.as_of and not marker.is_complete
        ):
            time = f"{dt_util.as_local(marker.as_of):%Y-%m-%d %H:%M %Z}"
            yield Phrase(_OLD_COPY, {"group": side, "time": time})


def except_for(notes: list[Phrase], connected: Collection[str]) -> list[Phrase]:
    """Leave out the age of each copy that is brought up to date before the move."""
    return [
        each
        for each in notes
        if each.key not in (_OLD_COPY, _NO_COPY)
        or each.placeholders["group"] not in connected
    ]
