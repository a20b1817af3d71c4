"""The stored placements, and what else placing and moving read from disk."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
import json
from pathlib import Path
from typing import Any

from ..model.const import GROUP_NAME, MAIN, PLACEMENTS_FILE, PLACEMENTS_SPARE
from ..model.errors import NewerFormatError, PlacementError
from ..model.stores import reading, reading_store
from ..util.disk import envelope, write_file
from ..util.unwritten import BACKLOG
from .fallback.restore import ENTITY_REGISTRY, rows_by_domain
from .first_release import DID_NOT_CROSS
from .rules import Placement, Reason

VERSION = 1

_ENTRIES_FILE = ".storage/core.config_entries"
# The first release did not write this key.
_TRUE_REASONS = "true_reasons"


def load_placements(config_dir: Path) -> dict[str, Placement] | None:
    """Return the stored placements, from the spare copy if need be, or None."""
    try:
        placed = _load(config_dir / PLACEMENTS_FILE)
    except NewerFormatError:
        raise
    except PlacementError:
        with suppress(PlacementError):
            if (placed := _load(config_dir / PLACEMENTS_SPARE)) is not None:
                return placed
        raise
    with suppress(PlacementError):
        return _load(config_dir / PLACEMENTS_SPARE) if placed is None else placed
    return None


def are_intact(config_dir: Path) -> bool:
    """Return whether the placements can be read from their own file."""
    with suppress(PlacementError):
        return _load(config_dir / PLACEMENTS_FILE) is not None
    return False


def _load(path: Path) -> dict[str, Placement] | None:
    with reading_store(path, VERSION) as data:
        if data is None:
            return None
        placed = {
            domain: Placement(
                _stored_group(each["group"]),
                Reason(each["reason"]),
                each.get("detail", ""),
            )
            for domain, each in data["domains"].items()
        }
        if _TRUE_REASONS not in data:
            for domain in placed.keys() & DID_NOT_CROSS:
                if placed[domain].reason is Reason.PREEXISTING:
                    placed[domain] = Placement(MAIN, Reason.DOES_NOT_CROSS)
        return placed


def _stored_group(name: str) -> str:
    if not GROUP_NAME.fullmatch(name):
        raise ValueError(f"no group can be named {name!r}")
    return name


def save_placements(
    config_dir: Path,
    placements: Mapping[str, Placement],
    write: Callable[[Path, bytes], None] = write_file,
) -> None:
    """Store the placements, whole or not at all, and a spare copy beside the data."""
    domains = {
        domain: {"group": each.group, "reason": each.reason, "detail": each.detail}
        for domain, each in sorted(placements.items())
    }
    path, spare = config_dir / PLACEMENTS_FILE, config_dir / PLACEMENTS_SPARE
    content = envelope(path, VERSION, {"domains": domains, _TRUE_REASONS: True})
    if BACKLOG.read(path) != content:
        write(path, content)
    if BACKLOG.read(spare) != content:
        BACKLOG.write(spare, content)


def load_entries(config_dir: Path) -> list[Any]:
    """Return the stored config entries."""
    with reading(config_dir / _ENTRIES_FILE) as content:
        return [] if content is None else list(json.loads(content)["data"]["entries"])


def count_entries(config_dir: Path) -> Counter[str]:
    """Return how many config entries each domain has, ignored discoveries aside."""
    with reading(config_dir / _ENTRIES_FILE) as content:
        entries = [] if content is None else json.loads(content)["data"]["entries"]
        return Counter(each["domain"] for each in entries if each["source"] != "ignore")


def lenders_of_ports(config_dir: Path) -> set[str]:
    """Return the integrations that provide a serial port which an entry names."""
    with reading(config_dir / _ENTRIES_FILE) as content:
        return {"esphome"} if content and b'"esphome-hass://' in content else set()


def load_rows(config_dir: Path) -> dict[str, dict[str, str]]:
    """Return each domain's entity ids by the id of their row, deleted ones too."""
    with reading(config_dir / ENTITY_REGISTRY) as content:
        return rows_by_domain({} if content is None else json.loads(content)["data"])
