"""Makes a child's folder safe for Home Assistant's backup, and for restoring one.

Restoring replaces a link with a copy of its target, and fails on a pipe. Both fail,
for the whole home, on a folder that cannot be read or is very deep. The child may be
running meanwhile. Everything here blocks.
"""

from contextlib import suppress
from dataclasses import dataclass
import logging
import os
from pathlib import Path, PurePath
from secrets import token_hex
import shutil
import stat

from ..text import shown
from .listing import is_too_deep
from .nofollow import open_folder

_LOGGER = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ParkedLink:
    """A link that has given way to a note of its target."""

    root: Path
    path: PurePath
    target: str
    note: str
    """The name of a file beside the link's place."""

    def put_back(self) -> None:
        """Make the link again, unless something else has taken its place."""
        with suppress(OSError), open_folder(self.root, self.path.parent) as folder:
            os.symlink(self.target, self.path.name, dir_fd=folder)
            os.unlink(self.note, dir_fd=folder)


def tidy(root: Path) -> list[ParkedLink]:
    """Leave only shallow folders and files that can be read. No content is lost.

    Raise OSError if a link remains.
    """
    walk = _Walk(root)
    with suppress(OSError):
        root.chmod(root.stat().st_mode | stat.S_IRWXU)
    try:
        walk.run()
    except OSError:
        for link in walk.links:
            link.put_back()
        raise
    return walk.links


def remove_tree(root: Path) -> None:
    """Remove a folder that a child could write to, whatever it has done there."""
    shutil.rmtree(root, ignore_errors=True)
    if root.is_dir(follow_symlinks=False):
        with suppress(OSError):
            tidy(root)
        shutil.rmtree(root, ignore_errors=True)


def empty_folder(root: Path) -> None:
    """Make a folder of one's own, or else remove all that a child has left in it."""
    if not root.is_dir(follow_symlinks=False):
        root.unlink(missing_ok=True)
    root.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
    with suppress(OSError):
        root.chmod(stat.S_IRWXU)
    for each in root.iterdir():
        if each.is_dir(follow_symlinks=False):
            remove_tree(each)
        else:
            with suppress(OSError):
                each.unlink()


class _Walk:
    def __init__(self, root: Path) -> None:
        self.links: list[ParkedLink] = []
        self._root = root
        self._todo = [PurePath()]

    def run(self) -> None:
        while self._todo:
            path = self._todo.pop()
            # What the child has removed meanwhile needs no care.
            with (
                suppress(FileNotFoundError, NotADirectoryError),
                open_folder(self._root, path) as folder,
            ):
                for name in os.listdir(folder):  # noqa: PTH208
                    with suppress(FileNotFoundError):
                        self._visit(folder, path / name)

    def _visit(self, folder: int, path: PurePath) -> None:
        mode = os.lstat(path.name, dir_fd=folder).st_mode
        if stat.S_ISLNK(mode):
            self._park(folder, path)
        elif stat.S_ISREG(mode):
            _allow(folder, path.name, mode, stat.S_IRUSR)
        elif stat.S_ISDIR(mode):
            _allow(folder, path.name, mode, stat.S_IRWXU)
            is_deep = is_too_deep(str(path))
            self._todo.append(self._lift(folder, path) if is_deep else path)
        elif not stat.S_ISSOCK(mode):
            # A backup leaves sockets out by itself.
            os.unlink(path.name, dir_fd=folder)
            _LOGGER.warning("Removed the special file %s", shown(self._root / path))

    def _park(self, folder: int, path: PurePath) -> None:
        target = os.readlink(path.name, dir_fd=folder)
        link = ParkedLink(
            self._root, path, target, f"{path.name}.{token_hex(8)}.symlink"
        )
        os.unlink(path.name, dir_fd=folder)
        self.links.append(link)
        with suppress(OSError):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(
                os.open(link.note, flags, 0o644, dir_fd=folder), "wb"
            ) as note:
                note.write(os.fsencode(link.target))

    def _lift(self, folder: int, path: PurePath) -> PurePath:
        name = f"too_deep_{token_hex(8)}"
        with open_folder(self._root, PurePath()) as root:
            os.rename(path.name, name, src_dir_fd=folder, dst_dir_fd=root)
        _LOGGER.warning(
            "Moved %s to %s, as it was too deep to back up",
            shown(self._root / path),
            name,
        )
        return PurePath(name)


def _allow(folder: int, name: str, mode: int, needed: int) -> None:
    if mode & needed != needed:
        # Python raises these two if a link has been swapped in.
        with suppress(NotImplementedError, ValueError):
            os.chmod(name, mode & 0o777 | needed, dir_fd=folder, follow_symlinks=False)
