"""What main's copy and the client's folder last had in common, as the client has it.

A round may be cut off after one side has changed and before the other has heard so.
So the changes are recorded as *under way* before either side makes them. The next round
counts those as agreed that it finds at their destination.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, Final, NamedTuple

from .comparing import Versions, family_of
from .listing import ABSENT, FOLDER, UNREADABLE, Listing
from .records import read_record, write_record

VERSION: Final = 1


class Agreed(NamedTuple):
    """A version, and the stamps under which each side is known to have it."""

    version: str
    on_main: str = ""
    on_client: str = ""


class Agreement:
    """The record of one private folder."""

    def __init__(self, path: Path) -> None:
        """Read the record."""
        self.copy_id = ""
        self.paths: dict[str, Agreed] = {}
        self.to_main: dict[str, str] = {}
        self.to_client: dict[str, str] = {}
        self._path = path
        data = read_record(path, VERSION)
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            self.paths, self.to_main, self.to_client, self.copy_id = (
                {name: Agreed(*each) for name, each in data["paths"].items()},
                dict(data["to_main"]),
                dict(data["to_client"]),
                data["copy_id"],
            )
        self._saved = self._data()

    @property
    def versions(self) -> dict[str, str]:
        """Return the version of each path."""
        return {path: each.version for path, each in self.paths.items()}

    def note(self, path: str, agreed: Agreed) -> None:
        """Note that both sides have a version, or have had it."""
        if agreed.version == ABSENT:
            self.paths.pop(path, None)
        elif agreed.version != UNREADABLE:
            self.paths[path] = agreed

    def belong_to(self, copy_id: str) -> None:
        """Start anew if main's copy is not the one that was agreed with."""
        if copy_id != self.copy_id:
            self.copy_id, self.paths, self.to_main, self.to_client = copy_id, {}, {}, {}

    def settle(self, main: Versions, client: Versions) -> None:
        """Find out what has become of the changes that were under way."""
        for changes, side in ((self.to_main, main), (self.to_client, client)):
            for path, version in changes.items():
                now, was = side.get(path, ABSENT), self.paths.get(path, Agreed(ABSENT))
                # A file takes a folder's place, or the other way round, in two steps.
                is_halfway = now == ABSENT and FOLDER in (version, was.version)
                if now == version or is_halfway:
                    self.note(path, Agreed(now))
            changes.clear()

    def forget_if_wiped(self, listing: Listing, *, was_unattended: bool) -> None:
        """Keep a folder that has been wiped from passing for a child's deletions.

        A child that runs can remove all its files, but not its folder. `rm *` leaves
        the hidden names.
        """
        known = {**self.to_client, **self.to_main, **self.versions}
        had = {k for k, v in known.items() if v not in (ABSENT, FOLDER)}
        has = {k for k, v in listing.found.items() if v.stamp != FOLDER}
        is_bare = not has or (_any_shown(had) and not _any_shown(has))
        if not listing.found or (was_unattended and had and is_bare):
            for each in (self.paths, self.to_main, self.to_client):
                for path in list(each):
                    if listing.found.keys().isdisjoint(family_of(path)):
                        del each[path]

    def save(self) -> None:
        """Write the record, if it has changed."""
        if (data := self._data()) != self._saved:
            write_record(self._path, VERSION, data)
            self._saved = data

    def _data(self) -> dict[str, Any]:
        return {
            "copy_id": self.copy_id,
            "paths": dict(self.paths),
            "to_main": dict(self.to_main),
            "to_client": dict(self.to_client),
        }


def _any_shown(paths: set[str]) -> bool:
    return not all(each.startswith(".") for each in paths)
