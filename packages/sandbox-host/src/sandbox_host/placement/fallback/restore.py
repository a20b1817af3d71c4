"""An integration's part of a side's restore state, known by its registry rows."""

from collections import defaultdict
from collections.abc import Mapping
import json
from pathlib import Path
from typing import Any, Final

from ...model.file_names import STORAGE, store_path
from ...util.disk import DAMAGE, write_file

type Rows = Mapping[str, str]
"""Entity ids, by the id of their registry row. One without a row is its own key."""

ENTITY_REGISTRY: Final = STORAGE / "core.entity_registry"

_KEY = "core.restore_state"
_VERSION = 1


def rows_by_domain(registry: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Return each domain's rows in the stored entity registry, deleted ones too."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for row in (*registry.get("deleted_entities", ()), *registry.get("entities", ())):
        rows[row["platform"]][row["id"]] = row["entity_id"]
    return dict(rows)


class RestoreFile:
    """The restore state of main or of a group."""

    def __init__(self, config_dir: Path, group: str) -> None:
        """Read the file. A damaged one holds nothing, for Home Assistant too."""
        self.path = config_dir / store_path(group, STORAGE / _KEY)
        self._stored: Any = {"version": _VERSION, "key": _KEY, "data": []}
        self.is_damaged = False
        try:
            stored: Any = json.loads(self.path.read_bytes())
            if stored["version"] == _VERSION and type(stored["data"]) is list:
                self._stored = stored
            else:
                self.is_damaged = True
        except FileNotFoundError:
            pass
        except DAMAGE:
            self.is_damaged = True

    def entity_ids(self) -> set[str]:
        """Return the entities that have a state here, and name no row."""
        keys = map(_keys_of, self._stored["data"])
        return {entity_id for row, entity_id in keys if entity_id and row is None}

    def states_of(self, rows: Rows, *, is_trusted: bool = False) -> dict[str, Any]:
        """Return what each row restores from, less any that main could not load."""
        states = {}
        for item, row in self._with_rows(rows):
            if row is None:
                continue
            # A child wrote this, and must not speak for another's entity.
            own = item | {
                "state": item["state"] | {"entity_id": rows[row]},
                "entity_registry_id": None if row == rows[row] else row,
            }
            if is_trusted or _would_load(own):
                states[row] = own
        return states

    def replace(self, rows: Rows, states: Mapping[str, Any]) -> None:
        """Store these states in place of all that the rows had here."""
        data = [item for item, row in self._with_rows(rows) if row is None]
        if (data := [*data, *states.values()]) == self._stored["data"]:
            return
        if self.is_damaged:
            raise OSError(f"{self.path} is damaged. Delete or restore it")
        self._stored["data"] = data
        if data:
            write_file(self.path, json.dumps(self._stored, indent=2).encode())
        else:
            self.path.unlink()

    def _with_rows(self, rows: Rows) -> list[tuple[Any, str | None]]:
        """Return each item, with the one of these rows that it belongs to."""
        by_entity = {entity_id: row for row, entity_id in rows.items()}
        found = []
        for item in self._stored["data"]:
            row, entity_id = _keys_of(item)
            row = by_entity.get(entity_id) if row is None else row
            found.append((item, row if row in rows else None))
        return found


def _keys_of(item: Any) -> tuple[str | None, str]:
    try:
        row = item.get("entity_registry_id")
        return None if row is None else str(row), str(item["state"]["entity_id"])
    except DAMAGE:
        return None, ""


def _would_load(item: Any) -> bool:
    """One state that Home Assistant cannot load would keep it from starting."""
    try:
        from homeassistant.helpers import json as dumping, restore_state  # noqa: PLC0415
        from homeassistant.util import json as loading  # noqa: PLC0415

        # What is nested too deeply would keep all the others from being saved.
        dumping.json_bytes(loading.json_loads(json.dumps({"data": [item]})))
        loaded = restore_state.StoredState.from_dict(item)
        return bool(loaded.state and loaded.last_seen.tzinfo)
    except Exception:  # noqa: BLE001
        # That includes a release in which these names are gone.
        return False
