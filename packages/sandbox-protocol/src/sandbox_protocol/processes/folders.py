"""Makes a group's folders ready for a new process."""

from contextlib import suppress
from pathlib import Path

from ..folders.tidying import empty_folder, remove_tree


def prepare_folders(private: Path, temp: Path, requirements: Path) -> None:
    """Drop temp files and other releases' requirements, and make the folders.

    That takes no space if the group has run before, so it starts on a full disk.
    This blocks.
    """
    for kept in (temp, requirements):
        for folder in kept.parent.glob("*"):
            if folder != kept:
                remove_tree(folder)
    empty_folder(temp)
    requirements.mkdir(parents=True, exist_ok=True)
    private.mkdir(parents=True, exist_ok=True)
    # An earlier child may have put something else there.
    with suppress(OSError):
        (private / ".storage").mkdir()
