"""The stored placements, and what else placement reads from disk.

The file has the envelope of a Home Assistant store. It is read and written without
a running Home Assistant, which is not there yet at boot, nor on the command line.
"""

from collections import Counter
from collections.abc import Mapping
import json
from pathlib import Path
import re
from typing import Any

from homeassistant.util.file import write_utf8_file_atomic

from ..const import PLACEMENTS_FILE
from ..errors import PlacementError
from .rules import Placement, Reason

VERSION = 1

# A group's name is also the name of its folders.
_GROUP_NAME = re.compile(r"\w([\w .-]{0,48}\w)?")


def check_group_name(name: str) -> str:
    """Return a group's name, or raise if it cannot be one."""
    if not _GROUP_NAME.fullmatch(name):
        raise PlacementError(
            f"{name!r} cannot name a group. Use up to 50 letters, digits and '_', with"
            " spaces, '.' and '-' between them"
        )
    return name


def load_placements(config_dir: Path) -> dict[str, Placement] | None:
    """Return the stored placements, or None if none were ever stored."""
    path = config_dir / PLACEMENTS_FILE
    if (stored := _load(path)) is None:
        return None
    try:
        if stored["version"] > VERSION:
            raise PlacementError(
                f"{path} has version {stored['version']}, from a newer Sandbox"
            )
        return {
            domain: Placement(
                check_group_name(each["group"]),
                Reason(each["reason"]),
                each.get("detail", ""),
            )
            for domain, each in stored["data"]["domains"].items()
        }
    except (AttributeError, LookupError, TypeError, ValueError) as err:
        raise PlacementError(
            f"{path} is damaged ({err!r}). Restore it from a backup"
        ) from err


def save_placements(config_dir: Path, placements: Mapping[str, Placement]) -> None:
    """Store the placements, whole or not at all."""
    path = config_dir / PLACEMENTS_FILE
    domains = {
        domain: {"group": each.group, "reason": each.reason, "detail": each.detail}
        for domain, each in sorted(placements.items())
    }
    stored = {
        "version": VERSION,
        "minor_version": 1,
        "key": path.name,
        "data": {"domains": domains},
    }
    path.parent.mkdir(exist_ok=True)
    write_utf8_file_atomic(str(path), json.dumps(stored, indent=2))


def count_entries(config_dir: Path) -> Counter[str]:
    """Return how many config entries each domain has, ignored discoveries aside."""
    path = config_dir / ".storage" / "core.config_entries"
    stored = _load(path) or {"data": {"entries": []}}
    try:
        entries = stored["data"]["entries"]
        return Counter(each["domain"] for each in entries if each["source"] != "ignore")
    except (LookupError, TypeError) as err:
        raise PlacementError(f"{path} is damaged ({err!r})") from err


def _load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as err:
        raise PlacementError(f"{path} cannot be read: {err}") from err
