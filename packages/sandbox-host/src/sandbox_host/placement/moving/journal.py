"""Carries out a plan, so that being killed at any step loses nothing.

    1. Note the plan.   2. Copy.   3. Note that the copy is safe.
    4. Store the placements.   5. Remove the originals.   6. Strike the plan.

Until step 4 the old side is whole, and from then on the new one. So an interrupted
move is settled by clearing the side that the placements do not name.
"""

from collections.abc import Iterator
from contextlib import contextmanager
import logging
from pathlib import Path, PurePath
from typing import NotRequired, TypedDict

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.text import shown

from ...model.const import MAIN, MOVES_FILE
from ...model.copy_folder import CopyFolder
from ...model.errors import PlacementError
from ...model.file_moves import Files
from ...model.settings import part_of, save_chosen
from ...model.stores import reading_store, save_store
from ...util.unwritten import BACKLOG
from ..fallback.handover import Handover
from ..fallback.places import read_released, save_released
from ..fallback.restore import RestoreFile
from ..placer import Placer
from ..store import load_placements
from .arrivals import Arrivals
from .plan import Plan

_LOGGER = logging.getLogger(__name__)

VERSION = 1


class Request(TypedDict):
    """A move that waits for the next start."""

    group: str
    files: list[str]


class _File(TypedDict):
    source: str
    target: str
    was_present: bool


class _Move(TypedDict):
    group: str
    domains: list[str]
    files: list[_File]
    rows: dict[str, dict[str, str]]
    named: dict[str, list[str]]
    is_copied: bool
    copies: NotRequired[list[str]]
    copied_rows: NotRequired[dict[str, dict[str, str]]]


class Journal:
    """The move in progress, those that wait, and the files that the user named."""

    def __init__(self, config_dir: Path) -> None:
        """Read the journal. Hold `locked` to change it."""
        self._config_dir = config_dir
        self._files = Files(config_dir)
        self._path = config_dir / MOVES_FILE
        self.requests: dict[str, Request] = {}
        self.named: dict[str, list[str]] = {}
        self._move: _Move | None = None
        with reading_store(self._path, VERSION) as data:
            if data is None:
                return
            for domain, each in data["requests"].items():
                self.requests[domain] = {"group": each["group"], "files": each["files"]}
            self.named = dict(data["named"])
            self._move = data["move"]
            if self._move and (lacking := _Move.__required_keys__ - self._move.keys()):
                raise KeyError(min(lacking))

    @property
    def in_progress(self) -> list[str]:
        """Return the integrations whose move has begun, and is not settled."""
        return self._move["domains"] if self._move else []

    def save(self) -> None:
        """Store the journal, or remove it if there is nothing in it."""
        data = {"requests": self.requests, "named": self.named, "move": self._move}
        if any(data.values()):
            save_store(self._path, VERSION, data)
        else:
            self._path.unlink(missing_ok=True)

    def carry_out(self, plan: Plan, placer: Placer) -> None:
        """Make a move. One that fails is undone. Neither side may be running it."""
        move: _Move = {
            "group": plan.group,
            "domains": list(plan.placements),
            "files": [
                {"source": str(s), "target": str(t), "was_present": t in plan.present}
                for t, s in plan.sources.items()
            ],
            "rows": plan.rows,
            "named": plan.named,
            "is_copied": False,
            "copies": list(map(str, plan.copies)),
            "copied_rows": plan.copied_rows,
        }
        if not BACKLOG.retry():
            raise PlacementError(f"Some data is not saved yet: {BACKLOG.cause}")
        if plan.sources or plan.copies:
            Handover(self._config_dir).unlink(plan.placements)
            # Copies could be in the way. They are made again before the group runs.
            CopyFolder(self._config_dir, plan.group).update({})
        self._move = move
        try:
            self.save()
            for target, source in (plan.sources | plan.copies).items():
                if target not in plan.present:
                    self._files.copy(source, target)
            for side, rows in (*plan.rows.items(), *plan.copied_rows.items()):
                states = RestoreFile(self._config_dir, side).states_of(rows)
                RestoreFile(self._config_dir, plan.group).replace(rows, states)
            # First, so that nothing ever runs there without its limits.
            _give_limits(plan, placer)
            _note_arrivals(plan, placer)
            move["is_copied"] = True
            self.save()
            placer.replace(plan.placements)
        finally:
            self.settle()

    def settle(self) -> None:
        """Finish the move in progress if it has taken effect, and undo it if not."""
        if (move := self._move) is None:
            return
        placed = load_placements(self._config_dir) or {}
        is_done = move["is_copied"] and all(
            domain in placed and placed[domain].group == move["group"]
            for domain in move["domains"]
        )
        for file in move["files"]:
            source, target = PurePath(file["source"]), PurePath(file["target"])
            spare, kept = (source, target) if is_done else (target, source)
            with _clearing(shown(spare)):
                if (is_done or not file["was_present"]) and self._files.exists(kept):
                    self._files.remove(spare)
        for side, rows in move["rows"].items():
            cleared = side if is_done else move["group"]
            with _clearing(f"the restore state in {cleared}"):
                RestoreFile(self._config_dir, cleared).replace(rows, {})
        if is_done:
            self.named = move["named"]
            for domain in move["domains"]:
                self.requests.pop(domain, None)
            if (released := read_released(self._config_dir)) & set(move["domains"]):
                save_released(self._config_dir, released.difference(move["domains"]))
        else:
            self._remove_copies(move)
        self._move = None
        self.save()

    def _remove_copies(self, move: _Move) -> None:
        for copy in map(PurePath, move.get("copies", ())):
            with _clearing(shown(copy)):
                self._files.remove(copy)
        for rows in move.get("copied_rows", {}).values():
            with _clearing(f"the restore state in {move['group']}"):
                RestoreFile(self._config_dir, move["group"]).replace(rows, {})


def _give_limits(plan: Plan, placer: Placer) -> None:
    if plan.limits:
        settings = placer.settings
        own = part_of(settings.chosen, plan.group) | plan.limits
        save_chosen(placer.config_dir, chosen := settings.chosen_with(plan.group, own))
        settings.chosen = chosen


def _note_arrivals(plan: Plan, placer: Placer) -> None:
    """Note those that leave main, and were at work there."""
    arrivals, sides = Arrivals(placer.config_dir), placer.stored_groups()
    at_work = plan.placements.keys() & {*placer.entries, *arrivals.tracked}
    if plan.group != MAIN:
        arrivals.note_arrived([e for e in at_work if sides.get(e, MAIN) == MAIN])


@contextmanager
def _clearing(what: str) -> Iterator[None]:
    """A spare copy that cannot be removed is no reason to keep a home from starting."""
    try:
        yield
    except (HomeAssistantError, OSError) as err:
        _LOGGER.warning("A move left a spare copy of %s: %s", what, err)
