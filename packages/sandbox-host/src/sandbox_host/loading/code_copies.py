"""The copy of a custom integration's folder that its sandbox runs from.

An update deletes and rewrites the installed folder, while a process imports and reads
its files at any time. A copy never changes. It is named after the sizes and times of
what it was made from, so an unchanged folder is only listed. Everything here blocks.
"""

from collections.abc import Collection
from dataclasses import dataclass
import errno
import filecmp
from hashlib import sha256
import logging
import os
from pathlib import Path, PurePath
import shutil
import stat
from typing import Self

from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS

from sandbox_protocol.folders import nofollow
from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.limits import MAX_FOLDER_DEPTH

from ..model import limits
from ..model.const import CODE_FOLDER
from ..util.disk import listing

_LOGGER = logging.getLogger(__name__)

_LEFT_OUT = (".git", "__pycache__")


class ChangingError(OSError):
    """A folder is being written to."""

    def __init__(self) -> None:
        """Say so."""
        super().__init__(errno.EBUSY, "its folder is still being written to")


@dataclass(frozen=True, slots=True)
class Survey:
    """The folders, files and links in a folder, each after the one that holds it."""

    folder: Path
    found: dict[PurePath, os.stat_result]

    @classmethod
    def of(cls, folder: Path) -> Self:
        """List a folder. Raise OSError if that fails, or it is too large to copy."""
        found: dict[PurePath, os.stat_result] = {}
        todo, size = [PurePath()], 0
        while todo:
            with nofollow.open_folder(folder, parent := todo.pop()) as descriptor:
                for name in sorted({*os.listdir(descriptor)}.difference(_LEFT_OUT)):  # noqa: PTH208
                    status = os.lstat(name, dir_fd=descriptor)
                    if stat.S_ISDIR(status.st_mode):
                        todo.append(parent / name)
                    elif stat.S_ISREG(status.st_mode):
                        size += status.st_size
                    elif not stat.S_ISLNK(status.st_mode):
                        continue
                    found[parent / name] = status
            if (
                size > limits.MAX_CODE_BYTES
                or len(found) > limits.MAX_CODE_FILES
                or len(parent.parts) > MAX_FOLDER_DEPTH
            ):
                raise OSError(errno.EFBIG, "its folder is too large or too deep")
        return cls(folder, found)

    @property
    def stamp(self) -> str:
        """Return a name that changes with any file. No program can set a ctime."""
        facts = [
            (str(path), each.st_size, each.st_mtime_ns, each.st_ctime_ns)
            for path, each in self.found.items()
            if not stat.S_ISDIR(each.st_mode)
        ]
        return sha256(ascii(facts).encode()).hexdigest()[:12]

    @property
    def sizes(self) -> dict[PurePath, int]:
        """Return the size of each regular file."""
        return {k: v.st_size for k, v in self.found.items() if stat.S_ISREG(v.st_mode)}

    def digest(self) -> str:
        """Return a name for the content of the regular files. This reads them all."""
        facts = []
        for path in self.sizes:
            with nofollow.open_file(self.folder, path) as file:
                facts.append((str(path), sha256(file.read()).hexdigest()))
        return sha256(ascii(sorted(facts)).encode()).hexdigest()

    def has_files_of(self, other: Path) -> bool:
        """Return whether another folder has the same files, byte for byte."""
        return (sizes := self.sizes) == self.of(other).sizes and all(
            filecmp.cmp(self.folder / each, other / each, shallow=False)
            for each in sizes
        )


def place_of(config_dir: Path, survey: Survey) -> Path:
    """Return where a copy belongs. Tracebacks and blame go by the path's end."""
    return copy_named(config_dir, survey.folder.name, survey.stamp)


def copy_named(config_dir: Path, domain: str, stamp: str) -> Path:
    """Return the place of the copy that has a stamp."""
    root = config_dir.absolute() / CODE_FOLDER / domain
    return root / stamp / PACKAGE_CUSTOM_COMPONENTS / domain


def code_to_run(config_dir: Path, installed: Path) -> Path:
    """Return a copy of a folder as it is now, or else the folder itself.

    Raise ChangingError if it changes meanwhile.
    """
    try:
        survey = Survey.of(installed)
        if not _is_whole(copy := place_of(config_dir, survey), survey):
            _make(copy, survey)
    except ChangingError:
        raise
    except OSError as err:
        _LOGGER.warning(
            "%s runs from its installed folder, so an update takes its files away"
            " until it is restarted. It cannot be copied: %s",
            installed.name,
            err.strerror,
        )
        return installed
    return copy


def prune(config_dir: Path, domain: str, needed: Collection[Path]) -> None:
    """Remove the copies of one integration, but for these."""
    root = config_dir.absolute() / CODE_FOLDER / domain
    for each in (root / name for name in listing(root)):
        if not any(folder.is_relative_to(each) for folder in needed):
            remove_tree(each)


def prune_others(config_dir: Path, domains: Collection[str]) -> None:
    """Remove the copies of all integrations but these."""
    for name in set(listing(config_dir / CODE_FOLDER)).difference(domains):
        remove_tree(config_dir / CODE_FOLDER / name)


def _is_whole(copy: Path, survey: Survey) -> bool:
    """A power cut leaves short files. Syncing each would take long on an SD card."""
    try:
        return Survey.of(copy).sizes == survey.sizes
    except OSError:
        return False


def _make(copy: Path, survey: Survey) -> None:
    top = copy.parents[1]
    staging = top.with_suffix(".new")
    remove_tree(staging)
    try:
        target = staging / copy.relative_to(top)
        target.mkdir(parents=True)
        # The last room on a disk is for the home's data.
        needed = sum(survey.sizes.values()) + limits.CODE_SPARE_BYTES
        if shutil.disk_usage(target).free < needed:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        try:
            for path, status in survey.found.items():
                _copy_one(survey.folder, path, status, target / path)
            if Survey.of(survey.folder).stamp != survey.stamp:
                raise ChangingError
        except FileNotFoundError:
            raise ChangingError from None
        remove_tree(top)
        staging.rename(top)
    finally:
        remove_tree(staging)


def _copy_one(root: Path, path: PurePath, status: os.stat_result, target: Path) -> None:
    mode = status.st_mode & 0o755
    if stat.S_ISDIR(status.st_mode):
        target.mkdir()
        target.chmod(mode | stat.S_IRWXU)
    elif stat.S_ISLNK(status.st_mode):
        # It could lead to main's secrets, so only the confined process follows it.
        real, inside = Path(os.path.realpath(root / path)), root.resolve()
        is_inside = real.is_relative_to(inside)
        target.symlink_to(
            os.path.relpath(real, inside / path.parent) if is_inside else real
        )
    else:
        with nofollow.open_file(root, path) as source, target.open("xb") as file:
            os.fchmod(file.fileno(), mode | stat.S_IRUSR)
            shutil.copyfileobj(source, file)
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
