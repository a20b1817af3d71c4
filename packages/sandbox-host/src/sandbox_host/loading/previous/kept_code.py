"""The copies of code that a record names. Everything here blocks."""

from contextlib import suppress
import logging
import os
from pathlib import Path
import tarfile

from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.text import one_line

from ..code_copies import Survey, copy_named, prune
from ..data_files.manifest import text_in_manifest
from .record import Code, Record, folder_of, peek_record

_LOGGER = logging.getLogger(__name__)

_MAX_VERSION_CHARS = 100


def identify(config_dir: Path, folder: Path, known: Code | None = None) -> Code:
    """Return what is in the folder that an integration runs from."""
    stamp = folder.parents[1].name
    if folder != copy_named(config_dir, folder.name, stamp):
        return Code(version_in(folder))
    if known and known.stamp == stamp:
        return known
    return Code(version_in(folder), stamp, Survey.of(folder).digest())


def version_in(folder: Path) -> str:
    """Return the version that a folder's manifest claims."""
    return one_line(text_in_manifest(folder, "version"), _MAX_VERSION_CHARS)


def has_copy(config_dir: Path, domain: str, code: Code) -> bool:
    """Return whether some code's copy is there, without reading it."""
    return bool(code.stamp) and copy_named(config_dir, domain, code.stamp).is_dir()


def whole_copy(config_dir: Path, domain: str, code: Code) -> Path | None:
    """Return some code's copy, unless that is lost or damaged, and has no archive."""
    if not code.stamp:
        return None
    copy = copy_named(config_dir, domain, code.stamp)
    packed = folder_of(config_dir, domain) / code.digest
    if not _holds(copy, code) and packed.exists():
        remove_tree(copy)
        try:
            with tarfile.open(packed) as archive:
                archive.extractall(copy, filter=_unless_it_leads_out)
        except (OSError, EOFError, tarfile.TarError) as err:
            _LOGGER.error("Cannot unpack %s %s: %s", domain, code.version, err)
    return copy if _holds(copy, code) else None


def pack(config_dir: Path, domain: str, code: Code) -> None:
    """Keep code that is installed nowhere in a place that backups include."""
    with (folder_of(config_dir, domain) / code.digest).open("wb") as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            archive.add(copy_named(config_dir, domain, code.stamp), ".")
        file.flush()
        os.fsync(file.fileno())


def is_declined(installed: Path, record: Record | None) -> bool:
    """Return whether a folder holds the code that the user has gone back from."""
    if record and (code := record.declined):
        with suppress(OSError):
            survey = Survey.of(installed)
            if not code.digest:
                return version_in(installed) == code.version
            return survey.stamp == code.stamp or survey.digest() == code.digest
    return False


def prune_copies(config_dir: Path, domain: str, *needed: Path) -> None:
    """Remove an integration's copies, but for these and those of its record."""
    codes = []
    if record := peek_record(config_dir, domain):
        codes = [record.running, *([record.previous.code] if record.previous else [])]
    named = (copy_named(config_dir, domain, each.stamp) for each in codes)
    prune(config_dir, domain, [*needed, *named])


def _holds(copy: Path, code: Code) -> bool:
    with suppress(OSError):
        return Survey.of(copy).digest() == code.digest
    return False


def _unless_it_leads_out(member: tarfile.TarInfo, to: str) -> tarfile.TarInfo | None:
    with suppress(tarfile.FilterError):
        return tarfile.data_filter(member, to)
    return None
