"""Writes a snapshot, and puts its stores back. Everything here blocks.

No process may be running the integration.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
import errno
import os
from pathlib import Path, PurePath
import shutil
from typing import Any

from homeassistant.helpers.json import json_bytes

from sandbox_protocol.folders.nofollow import open_folder
from sandbox_protocol.folders.tidying import remove_tree

from ...model.const import STORES_FOLDER
from ...model.errors import PlacementError
from ...model.file_names import STORAGE, owner
from ...model.stores import reading_store
from ...placement.fallback.handover import Handover, logging_failure
from ...placement.moving.journal import Journal
from ...placement.placer import Placer
from ...util.disk import locked, write_file
from ...util.unwritten import BACKLOG
from .record import VERSION

_INDEX, _STORES = "snapshot", "stores"
# The last states of entities are the home's history, and that does not go back.
_RESTORE_STATE = "core.restore_state"


class Snapshot:
    """One integration's entries and stores at one time."""

    def __init__(self, folder: Path, placer: Placer, group: str) -> None:
        """Name the folder, and the group that the integration is in now."""
        self._folder = folder
        self._domain = folder.parent.name
        self._config_dir = placer.config_dir
        self._live = placer.config_dir / STORES_FOLDER / group
        self._neighbours = {*placer.groups().get(group, ())} - {self._domain}

    def write(self, records: Mapping[str, Any]) -> None:
        """Keep these entries and registry rows, and a copy of the stores."""
        if not BACKLOG.retry():
            raise OSError(errno.ENOSPC, BACKLOG.cause)
        is_alone = not self._neighbours
        keys = list(filter(self._claim(is_alone), _keys(self._live)))
        data = {"records": records, "stores": keys, "was_alone": is_alone}
        index = {"version": VERSION, "minor_version": 1, "key": _INDEX, "data": data}
        try:
            self._folder.mkdir(0o700, parents=True)
            (stores := self._folder / _STORES).mkdir()
            for key in keys:
                write_file(stores / key, (self._live / key).read_bytes(), 0o600)
            write_file(self._folder / _INDEX, json_bytes(index), 0o600)
            _sync(self._folder.parent)
        except OSError:
            remove_tree(self._folder)
            raise

    def check(self) -> None:
        """Raise PlacementError unless all that was written is there."""
        if lost := {*self._read()["stores"]} - {*_keys(self._folder / _STORES)}:
            raise PlacementError(f"{self._folder / _STORES / min(lost)} is missing")

    def put_back(self) -> dict[str, Any]:
        """Move the stores into place, and return the records.

        This needs no room on the disk, and can be repeated if it is cut short.
        """
        data, stores = self._read(), self._folder / _STORES
        is_own = self._claim(data["was_alone"] and not self._neighbours)
        if stores.exists():
            with locked(self._config_dir):
                Handover(self._config_dir).unlink([self._domain])
                for key in filter(is_own, {*_keys(self._live)} - {*data["stores"]}):
                    (self._live / key).unlink()
                for folder, _, _ in self._live.walk(top_down=False):
                    with suppress(OSError):
                        folder.rmdir()
                for key in filter(is_own, _keys(stores)):
                    (self._live / key).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(stores / key, self._live / key)
                _sync(self._live)
                shutil.rmtree(stores)
                with logging_failure("link stores"):
                    Handover(self._config_dir).link_stores()
        return dict(data["records"])

    def _read(self) -> dict[str, Any]:
        with reading_store(self._folder / _INDEX, VERSION) as data:
            return {each: data[each] for each in ("records", "stores", "was_alone")}

    def _claim(self, is_alone: bool) -> Callable[[str], bool]:
        """Return what tells its stores. Beside others, they go by name as in a move."""
        named = Journal(self._config_dir).named.get(self._domain, ())
        members = {self._domain, *self._neighbours}
        return lambda key: (
            key != _RESTORE_STATE
            and (
                is_alone
                or owner(STORAGE / key, members) == self._domain
                or any(map((STORAGE / key).is_relative_to, named))
            )
        )


def _keys(root: Path) -> list[str]:
    files = (each for each in root.rglob("*") if each.is_file(follow_symlinks=False))
    return sorted(str(each.relative_to(root)) for each in files)


def _sync(root: Path) -> None:
    for folder, _, _ in root.walk():
        with open_folder(folder, PurePath()) as descriptor:
            os.fsync(descriptor)
