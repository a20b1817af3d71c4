"""Main's copy of one remote group's private folder. Everything here blocks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
import shutil
from uuid import uuid4

from sandbox_protocol.folders.listing import Listing
from sandbox_protocol.folders.main_side import hold_round
from sandbox_protocol.folders.talk import Talk
from sandbox_protocol.limits import READ_TRIES
from sandbox_protocol.messages.remote.folders_pb2 import Opening, Outcome

from ...model import limits
from ...model.const import INCOMING_FOLDER, PRIVATE_FOLDER
from ...placement.moving.mirror_marker import Marker, read_marker, write_marker
from ...util.disk import locked


class MirrorFolder:
    """Holds the rounds that change it, and notices what else does."""

    def __init__(self, config_dir: Path, group: str) -> None:
        """Name the folder."""
        self._config_dir = config_dir
        self._root = config_dir / PRIVATE_FOLDER / group
        self._staging = config_dir / INCOMING_FOLDER / group
        self._seen: int | None = None

    def hold_round(
        self, talk: Talk, quota: int, is_being_read: Callable[[], bool]
    ) -> Outcome:
        """Hold a round. No database changes while a backup reads the folder."""

        @contextmanager
        def changing() -> Iterator[bool]:
            with locked(self._config_dir):
                yield is_being_read()

        self._seen = None
        # Not in the middle of a move, nor of an update of the granted copies.
        with locked(self._config_dir):
            if (marker := read_marker(self._root)) is None:
                write_marker(self._root, marker := Marker(uuid4()))
            listing = Listing.of(self._root)
        disks = [shutil.disk_usage(each) for each in (self._config_dir, self._root)]
        free = min(e.free - min(limits.MIRROR_SPARE_BYTES, e.total // 4) for e in disks)
        # What changes while it is sent comes again, and wears the disk each time.
        free = max(0, min(free, quota * READ_TRIES))
        opening = Opening(copy_id=marker.copy_id.hex, quota=quota, free=free)
        outcome = hold_round(talk, listing, self._staging, opening, changing)
        if outcome.is_filled:
            self._seen = _fingerprint(listing)
        return outcome

    def has_changed(self) -> bool:
        """Return whether it is not as it was when the last round began."""
        try:
            return _fingerprint(Listing.of(self._root)) != self._seen
        except OSError:
            return True

    def note(self, as_of: datetime | None, *, is_complete: bool) -> None:
        """Record how fresh it is, for whoever moves an integration out."""
        # On a full disk it only seems older than it is.
        with suppress(OSError):
            if old := read_marker(self._root):
                new = replace(old, as_of=as_of or old.as_of, is_complete=is_complete)
                if new != old:
                    write_marker(self._root, new)


def _fingerprint(listing: Listing) -> int:
    return hash(frozenset(listing.found.items()))
