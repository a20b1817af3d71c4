"""The stored placements, and what else placing and moving read from disk."""

from collections import Counter, defaultdict
from collections.abc import Mapping
import json
from pathlib import Path
from typing import Any

from ..const import PLACEMENTS_FILE
from ..group_names import GROUP_NAME
from ..stores import reading, reading_store, save_store
from .rules import Placement, Reason

VERSION = 1

_ENTRIES_FILE = ".storage/core.config_entries"


def load_placements(config_dir: Path) -> dict[str, Placement] | None:
    """Return the stored placements, or None if none were ever stored."""
    with reading_store(config_dir / PLACEMENTS_FILE, VERSION) as data:
        if data is None:
            return None
        return {
            domain: Placement(
                _stored_group(each["group"]),
                Reason(each["reason"]),
                each.get("detail", ""),
            )
            for domain, each in data["domains"].items()
        }


def _stored_group(name: str) -> str:
    if not GROUP_NAME.fullmatch(name):
        raise ValueError(f"no group can be named {name!r}")
    return name


def save_placements(config_dir: Path, placements: Mapping[str, Placement]) -> None:
    """Store the placements, whole or not at all."""
    domains = {
        domain: {"group": each.group, "reason": each.reason, "detail": each.detail}
        for domain, each in sorted(placements.items())
    }
    save_store(config_dir / PLACEMENTS_FILE, VERSION, {"domains": domains})


def load_entries(config_dir: Path) -> list[Any]:
    """Return the stored config entries."""
    with reading(config_dir / _ENTRIES_FILE) as content:
        return [] if content is None else list(json.loads(content)["data"]["entries"])


def count_entries(config_dir: Path) -> Counter[str]:
    """Return how many config entries each domain has, ignored discoveries aside."""
    with reading(config_dir / _ENTRIES_FILE) as content:
        entries = [] if content is None else json.loads(content)["data"]["entries"]
        return Counter(each["domain"] for each in entries if each["source"] != "ignore")


def load_rows(config_dir: Path) -> dict[str, dict[str, str]]:
    """Return each domain's entity ids by the id of their row, deleted ones too."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    with reading(config_dir / ".storage" / "core.entity_registry") as content:
        data = {} if content is None else json.loads(content)["data"]
        for row in (*data.get("deleted_entities", ()), *data.get("entities", ())):
            rows[row["platform"]][row["id"]] = row["entity_id"]
    return dict(rows)
