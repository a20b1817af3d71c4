"""Finds the files that some grants select.

No link is followed, and a file with several names is left out: a name says nothing
about what it leads to, and a child with `write_paths` can make either.
"""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
import os
from pathlib import Path, PurePath
import re
import stat

from homeassistant.helpers.storage import STORAGE_DIR
from homeassistant.util.yaml import SECRET_YAML

from sandbox_protocol.folders.nofollow import open_folder
from sandbox_protocol.limits import MAX_FOLDER_DEPTH

from ...access.grants.paths import NEVER_AT_TOP, Selection
from ...model import limits

_INCLUDE = re.compile(rb"""!include\w*\s+(?:"([^"\0]+)"|'([^'\0]+)'|([^\s\0]+))""")
_GUARDED = (
    *(*NEVER_AT_TOP, ".cloud", STORAGE_DIR, f"{STORAGE_DIR}/auth"),
    f"{STORAGE_DIR}/auth_provider.homeassistant",
    f"{STORAGE_DIR}/core.config_entries",
)


@dataclass
class Originals:
    """The files to copy, and those that are selected in vain."""

    files: dict[PurePath, os.stat_result] = field(default_factory=dict)
    left: dict[PurePath, str] = field(default_factory=dict)
    """What is not copied, and why."""


def find_originals(config_dir: Path, values: Collection[str]) -> Originals:
    """Return what the values select. Past a limit, deeper files are the ones left."""
    return _Search(config_dir).run(Selection.of(values)) if values else Originals()


class _Search:
    def __init__(self, config_dir: Path) -> None:
        self._root = config_dir
        self._result = Originals()
        self._found: dict[PurePath, os.stat_result] = {}
        self._names_seen = 0
        # By device and inode, what must not be had under any other name than its own.
        self._guarded: dict[tuple[int, int], PurePath] = {}

    def run(self, selection: Selection) -> Originals:
        for name in _GUARDED:
            self._guard(self._root / name, PurePath(name))
        todo = deque([selection])
        while todo and self._names_seen <= limits.MAX_NAMES_SEARCHED:
            selection = todo.popleft()
            try:
                todo += self._search(selection)
            except OSError as err:
                self._result.left[selection.path] = err.strerror or str(err)
        if todo:
            self._result.left[todo[0].path] = (
                f"the search ends after {limits.MAX_NAMES_SEARCHED} names"
            )
        self._choose()
        return self._result

    def _search(self, outer: Selection) -> list[Selection]:
        """Note what is selected in a folder, and return the folders to search next."""
        folders = []
        self._guard_secrets(outer.path / SECRET_YAML)
        with open_folder(self._root, outer.path) as folder:
            names = sorted(os.listdir(folder))  # noqa: PTH208
            self._names_seen += len(names)
            for inner in filter(None, (outer / name for name in names)):
                with suppress(FileNotFoundError):
                    status = os.lstat(inner.path.name, dir_fd=folder)
                    if not stat.S_ISDIR(status.st_mode):
                        if inner.is_whole or self._leads_to_folder(inner.path, status):
                            self._found[inner.path] = status
                    elif len(inner.path.parts) < MAX_FOLDER_DEPTH:
                        self._found[inner.path] = status
                        folders.append(inner)
                    else:
                        self._result.left[inner.path] = "it lies too deep"
        return folders

    def _leads_to_folder(self, path: PurePath, status: os.stat_result) -> bool:
        return stat.S_ISLNK(status.st_mode) and (self._root / path).is_dir()

    def _guard(self, path: Path, name: PurePath) -> bool:
        """Guard what a path leads to, and return whether that is new."""
        try:
            status = path.stat()
        except OSError:
            return False
        is_new = (key := (status.st_dev, status.st_ino)) not in self._guarded
        self._guarded.setdefault(key, name)
        return is_new

    def _guard_secrets(self, name: PurePath) -> None:
        """Guard a file of secrets, which may be a link, and all that it includes."""
        todo = [self._root / name]
        while todo:
            if self._guard(path := todo.pop(), name) and path.is_file():
                with suppress(OSError), path.open("rb") as file:
                    included = _INCLUDE.findall(file.read(limits.MAX_COPIED_FILE_BYTES))
                    todo += (path.parent / os.fsdecode(b"".join(i)) for i in included)

    def _choose(self) -> None:
        files, left = self._result.files, self._result.left
        room, barred = limits.MAX_COPIED_BYTES, set[PurePath]()
        for path, status in self._found.items():
            own_name = self._guarded.get((status.st_dev, status.st_ino), path)
            if path.parent in barred:
                barred.add(path)
            elif own_name != path:
                barred.add(path)
                left[path] = f"it holds what is in {own_name}"
            elif stat.S_ISDIR(status.st_mode):
                continue
            elif not stat.S_ISREG(status.st_mode) or status.st_nlink > 1:
                left[path] = "it is a link or a special file"
            elif status.st_size > limits.MAX_COPIED_FILE_BYTES:
                left[path] = f"it has over {limits.MAX_COPIED_FILE_BYTES} bytes"
            elif len(files) >= limits.MAX_COPIED_FILES or status.st_size > room:
                left[path] = (
                    f"a sandbox gets {limits.MAX_COPIED_FILES} files, of"
                    f" {limits.MAX_COPIED_BYTES} bytes in all"
                )
            else:
                files[path] = status
                room -= status.st_size
