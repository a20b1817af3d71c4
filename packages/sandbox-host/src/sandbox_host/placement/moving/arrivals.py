"""Which integrations have just left main, and what each was watching there.

Main notes the second as it stops, since the move may be made before the next start.
Everything here blocks.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ...model.const import ARRIVALS_FILE
from ...model.errors import PlacementError
from ...model.stores import reading_store, save_store

VERSION = 1


class Arrivals:
    """The record of one config folder. Without it, the user is only asked more."""

    def __init__(self, config_dir: Path) -> None:
        """Read the record."""
        self._path = config_dir / ARRIVALS_FILE
        self.tracked: dict[str, list[str]] = {}
        self._arrived: list[str] = []
        with suppress(PlacementError), reading_store(self._path, VERSION) as data:
            if data:
                self.tracked = {k: [*map(str, v)] for k, v in data["tracked"].items()}
                self._arrived = [*map(str, data["arrived"])]

    def note_tracked(self, tracked: Mapping[str, Collection[str]]) -> None:
        """Store the entities that each integration on main follows."""
        if (lists := {k: sorted(v) for k, v in tracked.items()}) != self.tracked:
            self.tracked = lists
            self._save()

    def note_arrived(self, domains: Collection[str]) -> None:
        """Store that these are leaving main, where they were at work."""
        if domains:
            self._arrived = sorted({*self._arrived, *domains})
            self._save()

    def take(self) -> list[str]:
        """Return those that have left main, once only.

        What they name counts as the user's choice only until they have run in a
        sandbox. So this raises if the record cannot be struck.
        """
        arrived, self._arrived = self._arrived, []
        if arrived:
            try:
                self._save()
            except OSError:
                # This needs no room on the disk.
                self._path.unlink()
        return arrived

    def _save(self) -> None:
        data = {"tracked": self.tracked, "arrived": self._arrived}
        if any(data.values()):
            save_store(self._path, VERSION, data)
        else:
            self._path.unlink(missing_ok=True)
