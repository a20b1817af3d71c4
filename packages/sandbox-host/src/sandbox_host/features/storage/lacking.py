"""Judges the paths that a child has looked for in vain. All of this blocks.

The child is told nothing of the verdict, and no file is opened for it.
"""

from collections.abc import Collection
import os
from pathlib import Path, PurePath

from homeassistant.helpers.storage import STORAGE_DIR

from ...access.grants.paths import is_pattern, selects
from ...model.const import PRIVATE_FOLDER
from .originals import find_originals

# Every integration may keep files in these, and so tests whether they are there.
_SHARED = ("custom_components", "deps", "image", "media", "tts", "www", STORAGE_DIR)
_NOBODYS = (".cache", PRIVATE_FOLDER)


def _is_offered(value: str) -> bool:
    """What takes spelling out is not offered, as a click should give away no key."""
    path = PurePath(value)
    return (
        not path.is_absolute()
        and ".." not in path.parts
        and any(map(str.isalnum, value))
        and selects(("**", STORAGE_DIR), value.replace(f"{STORAGE_DIR}/*", STORAGE_DIR))
    )


def worth_asking(config: Path, private: Path, values: Collection[str]) -> set[str]:
    """Return those of some values that would bring the child a file that it lacks."""
    offered = [
        each
        for each in values
        if each not in _SHARED
        and _is_offered(each)
        and (is_pattern(each) or os.path.lexists(config / each))
    ]
    files = [
        str(each)
        for each in find_originals(config, offered).files
        if not os.path.lexists(private / each)
    ]
    holding = {str(each) for file in files for each in (file, *PurePath(file).parents)}
    return {
        each
        for each in offered
        if each in holding
        or (is_pattern(each) and any(selects((each,), file) for file in files))
    }


def why_withheld(
    config: Path, private: Path, name: str, users_folders: Collection[str]
) -> str | None:
    """Return why something that main has at a path is not offered, if so."""
    path = PurePath(name)
    if ".." in path.parts or not path.parts:
        return None
    if path.is_absolute():
        is_users = any(map(path.is_relative_to, users_folders))
        if is_users and os.path.lexists(path):
            return "the sandbox's option read_paths opens it"
        return None
    if (
        name in _SHARED
        or path.parts[0] in _NOBODYS
        or not os.path.lexists(config / path)
        or os.path.lexists(private / path)
        # Main has links to other sandboxes' files.
        or (config / path).resolve().is_relative_to((config / PRIVATE_FOLDER).resolve())
    ):
        return None
    if path.parts[0] == STORAGE_DIR and (config / path).is_symlink():
        return "a sandbox has its stores only through Home Assistant's Store"
    if not _is_offered(name):
        if selects((name,), name):
            return "it needs a permission for Files with this very name"
        return "no sandbox is given it"
    left = find_originals(config, (name,)).left
    return next((left[each] for each in (path, *path.parents) if each in left), None)
