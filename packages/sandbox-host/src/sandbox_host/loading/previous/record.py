"""Which code an integration's data belongs to. The functions here block.

Each integration has a folder with its record, and with the snapshots that the record
names. Writing the record is what makes an update or a going back take effect.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import IntEnum
import logging
from pathlib import Path
import re
from typing import Any, Final

from sandbox_protocol.folders.tidying import remove_tree

from ...model.const import VERSIONS_FOLDER
from ...model.errors import NewerFormatError, PlacementError
from ...model.stores import reading_store
from ...util.disk import envelope, listing

_LOGGER = logging.getLogger(__name__)

VERSION: Final = 1
"""Of the record, and of the snapshots."""

_RECORD = "record"


class Health(IntEnum):
    """How a set-up has ended. More is worse."""

    WORKS = 0
    WAITS = 1
    """It will be tried again, as for a device that is offline."""
    FAILS = 2


@dataclass(frozen=True, slots=True)
class Code:
    """One state of an integration's folder."""

    version: str
    stamp: str = ""
    """The name of its copy, if it has one."""
    digest: str = ""
    """Of the content, which outlasts a download of the same files or a restore."""


@dataclass(frozen=True, slots=True)
class Previous:
    """The code before an update, and its data as it left them."""

    code: Code
    snapshot: str
    until: str
    """The time of the update."""
    health: Mapping[str, Health]


@dataclass(frozen=True, slots=True)
class Record:
    """All that is remembered of one integration's versions."""

    running: Code
    health: Mapping[str, Health] = field(default_factory=dict)
    """With that code, by entry id. The empty key is for the integration itself."""
    previous: Previous | None = None
    is_on_trial: bool = False
    """Whether the code has yet to do as well as the previous."""
    declined: Code | None = None
    """What the user has gone back from. It does not run, though it is installed."""
    aside: str | None = None
    """The snapshot of what the declined code had written."""
    restoring: str | None = None
    """The snapshot that must be put back before the integration runs."""


def folder_of(config_dir: Path, domain: str) -> Path:
    """Return an integration's folder. It holds secrets, and no sandbox can see it."""
    return config_dir / VERSIONS_FOLDER / domain


def load_record(config_dir: Path, domain: str) -> Record | None:
    """Return a record, or None if it is missing or damaged. A newer one raises."""
    try:
        with reading_store(folder_of(config_dir, domain) / _RECORD, VERSION) as data:
            return None if data is None else _record(data)
    except NewerFormatError:
        raise
    except PlacementError as err:
        _LOGGER.warning("%s cannot go back to its previous version: %s", domain, err)
        return None


def peek_record(config_dir: Path, domain: str) -> Record | None:
    """Return a record, if there is one that can be read."""
    with suppress(NewerFormatError):
        return load_record(config_dir, domain)
    return None


def as_file(config_dir: Path, domain: str, record: Record) -> tuple[Path, bytes]:
    """Return where a record is stored, and as what."""
    path = folder_of(config_dir, domain) / _RECORD
    return path, envelope(path, VERSION, asdict(record))


def sweep(config_dir: Path, domain: str, record: Record) -> None:
    """Remove what a record does not name, such as the work of a start cut short."""
    folder = folder_of(config_dir, domain)
    named = {_RECORD, record.aside, record.restoring}
    if record.previous:
        named.add(record.previous.snapshot)
    if record.declined:
        named.add(record.running.digest)
    for name in set(listing(folder)) - named:
        remove_tree(folder / name)
        with suppress(OSError):
            (folder / name).unlink()


def _record(data: Mapping[str, Any]) -> Record:
    previous = data["previous"]
    return Record(
        _code(data["running"]),
        _health(data["health"]),
        previous
        and Previous(
            _code(previous["code"]),
            _name(previous["snapshot"]),
            str(previous["until"]),
            _health(previous["health"]),
        ),
        bool(data["is_on_trial"]),
        data["declined"] and _code(data["declined"]),
        data["aside"] and _name(data["aside"]),
        data["restoring"] and _name(data["restoring"]),
    )


def _code(data: Mapping[str, Any]) -> Code:
    return Code(str(data["version"]), _name(data["stamp"]), _name(data["digest"]))


def _health(data: Mapping[str, int]) -> dict[str, Health]:
    return {key: Health(each) for key, each in data.items()}


def _name(text: str) -> str:
    if not re.fullmatch(r"[\w-]*", text):
        raise ValueError(f"{text!r} names no file")
    return text
