"""An integration's part of a side's restore state, known by its registry rows."""

from collections.abc import Mapping
import json
from pathlib import Path
from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.json import json_bytes
from homeassistant.helpers.restore_state import (
    STORAGE_KEY,
    STORAGE_VERSION,
    StoredState,
)
from homeassistant.util.file import write_utf8_file_atomic
from homeassistant.util.json import json_loads

from ..errors import PlacementError
from .files import STORAGE, store_path

type Rows = Mapping[str, str]
"""Entity ids, by the id of their registry row."""

_DAMAGE = (AttributeError, HomeAssistantError, LookupError, TypeError, ValueError)


class RestoreFile:
    """The restore state of main or of a group."""

    def __init__(self, config_dir: Path, group: str) -> None:
        """Read the file. A damaged one holds nothing, for Home Assistant too."""
        self.path = config_dir / store_path(group, STORAGE / STORAGE_KEY)
        self._stored: Any = {"version": STORAGE_VERSION, "key": STORAGE_KEY, "data": []}
        self._is_damaged = False
        try:
            stored: Any = json_loads(self.path.read_bytes())
            if stored["version"] == STORAGE_VERSION and type(stored["data"]) is list:
                self._stored = stored
            else:
                self._is_damaged = True
        except FileNotFoundError:
            pass
        except _DAMAGE:
            self._is_damaged = True

    def states_of(self, rows: Rows) -> list[Any]:
        """Return what these rows restore from, less any that would not load."""
        states = {}
        for item in self._stored["data"]:
            if (row := _row_of(item, rows)) is None:
                continue
            try:
                # A child wrote this, and must not speak for another's entity.
                state = item["state"] | {"entity_id": rows[row]}
                own = item | {"state": state, "entity_registry_id": row}
                # What is nested too deeply would keep all the others from being saved.
                json_bytes({"data": [own]})
                loaded = StoredState.from_dict(own)
                if loaded.state and loaded.last_seen.tzinfo:
                    states[row] = own
            except _DAMAGE:
                continue
        return list(states.values())

    def replace(self, rows: Rows, states: list[Any]) -> None:
        """Store these states in place of all that the rows had here."""
        data = [each for each in self._stored["data"] if _row_of(each, rows) is None]
        if not states and len(data) == len(self._stored["data"]):
            return
        if self._is_damaged:
            raise PlacementError(f"{self.path} is damaged. Delete or restore it")
        self._stored["data"] = data + states
        if not self._stored["data"]:
            self.path.unlink()
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_utf8_file_atomic(str(self.path), json.dumps(self._stored, indent=2))


def _row_of(item: Any, rows: Rows) -> str | None:
    try:
        if (row := item.get("entity_registry_id")) is not None:
            return str(row) if row in rows else None
        entity_id = item["state"]["entity_id"]
    except _DAMAGE:
        return None
    return next((row for row, each in rows.items() if each == entity_id), None)
