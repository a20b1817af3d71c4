"""The stored placements, and what else placing and moving read from disk.

The file has the envelope of a Home Assistant store. It is read and written without
a running Home Assistant, which is not there yet at boot, nor on the command line.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
import json
from pathlib import Path
import re
from typing import Any

from homeassistant.util.file import write_utf8_file_atomic

from ..const import PLACEMENTS_FILE
from ..errors import PlacementError
from .rules import Placement, Reason

VERSION = 1

_ENTRIES_FILE = ".storage/core.config_entries"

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
    if not _GROUP_NAME.fullmatch(name):
        raise ValueError(f"no group can be named {name!r}")
    return name


def save_placements(config_dir: Path, placements: Mapping[str, Placement]) -> None:
    """Store the placements, whole or not at all."""
    domains = {
        domain: {"group": each.group, "reason": each.reason, "detail": each.detail}
        for domain, each in sorted(placements.items())
    }
    save_store(config_dir / PLACEMENTS_FILE, VERSION, {"domains": domains})


def save_store(path: Path, version: int, data: Any) -> None:
    """Write one of the integration's own files, whole or not at all."""
    stored = {"version": version, "minor_version": 1, "key": path.name, "data": data}
    path.parent.mkdir(exist_ok=True)
    write_utf8_file_atomic(str(path), json.dumps(stored, indent=2))


@contextmanager
def reading_store(path: Path, version: int) -> Iterator[Any]:
    """Give the data of one of the integration's own files, or None without one."""
    with _reading(path) as content:
        if content is None:
            yield None
            return
        stored = json.loads(content)
        if stored["version"] > version:
            raise PlacementError(
                f"{path} has version {stored['version']}, from a newer Sandbox"
            )
        yield {**stored["data"]}


def load_entries(config_dir: Path) -> list[Any]:
    """Return the stored config entries."""
    with _reading(config_dir / _ENTRIES_FILE) as content:
        return [] if content is None else list(json.loads(content)["data"]["entries"])


def count_entries(config_dir: Path) -> Counter[str]:
    """Return how many config entries each domain has, ignored discoveries aside."""
    with _reading(config_dir / _ENTRIES_FILE) as content:
        entries = [] if content is None else json.loads(content)["data"]["entries"]
        return Counter(each["domain"] for each in entries if each["source"] != "ignore")


def load_rows(config_dir: Path) -> dict[str, dict[str, str]]:
    """Return each domain's entity ids by the id of their row, deleted ones too."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    with _reading(config_dir / ".storage" / "core.entity_registry") as content:
        data = {} if content is None else json.loads(content)["data"]
        for row in (*data.get("deleted_entities", ()), *data.get("entities", ())):
            rows[row["platform"]][row["id"]] = row["entity_id"]
    return dict(rows)


@contextmanager
def _reading(path: Path) -> Iterator[bytes | None]:
    """Give a file's content, or None without a file. What fails within is damage."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = None
    except OSError as err:
        raise PlacementError(f"{path} cannot be read: {err.strerror}") from err
    try:
        yield content
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as err:
        raise PlacementError(
            f"{path} is damaged ({err!r}). Restore it from a backup"
        ) from err
