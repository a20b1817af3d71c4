"""Removes Sandbox's own files, and what Home Assistant has stored about it.

Home Assistant must have written its stores for the last time. Everything here blocks.
"""

from collections.abc import Callable
from contextlib import suppress
import json
from pathlib import Path
import stat
from typing import Any

from sandbox_protocol.folders.tidying import remove_tree

from ...model import const
from ...model.const import DOMAIN
from ...model.file_names import STORAGE
from ...util.disk import DAMAGE, write_file
from ..fallback.restore import RestoreFile


def remove_own_files(config_dir: Path) -> None:
    """Remove each record and cache. All are named after the domain and a dot."""
    own = {
        *(config_dir / STORAGE).glob(f"{DOMAIN}.*"),
        *(config_dir / ".cache").glob(f"{DOMAIN}.*"),
        config_dir / const.REQUIREMENTS_FOLDER,
    }
    # While these are there, leaving can be repeated.
    last = [config_dir / const.PLACEMENTS_SPARE, config_dir / const.PLACEMENTS_FILE]
    for path in (*own.difference(last), *last):
        if path.is_dir(follow_symlinks=False):
            remove_tree(path)
        else:
            path.unlink(missing_ok=True)
    for name in (const.STORES_FOLDER, const.PRIVATE_FOLDER):
        for folder, _, _ in (config_dir / name).walk(top_down=False):
            with suppress(OSError):
                folder.rmdir()
    with suppress(OSError):
        (config_dir / ".cache").rmdir()


def forget_in_registries(config_dir: Path) -> None:
    """Take out Sandbox's entry, devices, entities and issues, deleted ones too.

    Home Assistant would keep some for a month, and an issue for good.
    """
    storage = config_dir / STORAGE
    devices = {
        each["id"] for each in _drop(storage / "core.device_registry", _is_device)
    }

    def is_entity(row: dict[str, Any]) -> bool:
        if row.get("device_id") in devices:
            # A helper can join the device of its source.
            row["device_id"] = None
        return bool(row["platform"] == DOMAIN)

    rows = _drop(storage / "core.entity_registry", is_entity)
    with suppress(OSError):
        restored = RestoreFile(config_dir, const.MAIN)
        restored.replace({each["id"]: each["entity_id"] for each in rows}, {})
    for name in ("repairs.issue_registry", "core.config_entries"):
        _drop(storage / name, lambda each: each["domain"] == DOMAIN)


def _is_device(device: dict[str, Any]) -> bool:
    return {each[0] for each in device["identifiers"]} == {DOMAIN}


def _drop(path: Path, is_ours: Callable[[Any], bool]) -> list[Any]:
    """Drop items from a store's lists, and return them. An unknown form is left be."""
    dropped: list[Any] = []
    try:
        stored = json.loads(content := path.read_bytes())
        for items in stored["data"].values():
            if isinstance(items, list):
                judged = [(each, is_ours(each)) for each in items]
                dropped += (each for each, goes in judged if goes)
                items[:] = (each for each, goes in judged if not goes)
    except (FileNotFoundError, *DAMAGE):
        return []
    if stored != json.loads(content):
        text = json.dumps(stored, indent=2, ensure_ascii=False)
        write_file(path, text.encode(), stat.S_IMODE(path.stat().st_mode))
    return dropped
