"""Works out what a move carries. It changes nothing.

A move overwrites nothing. What another has a claim to stays where it is, and a file
of the integration's own that differs between the two sides stops the move.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from sandbox_protocol.limits import MAX_STORE_BYTES
from sandbox_protocol.text import shown

from ...model import limits
from ...model.const import MAIN
from ...model.copy_folder import CopyFolder, groups_with_copies
from ...model.errors import PlacementError
from ...model.file_moves import Files
from ...model.file_names import (
    BESIDE_CODE,
    STORAGE,
    file_path,
    is_named_after,
    store_path,
)
from ...util.disk import is_store
from ...util.phrases import Phrase
from ..fallback.handover import Handover
from ..fallback.restore import RestoreFile, Rows
from ..placer import Placer
from ..rules import Placement
from ..store import load_rows
from .claims import Claims
from .following import follow
from .other_machines import machine_notes

PINNED = "an entry names it by its full path"

_PICTURES = (".avif", ".bmp", ".gif", ".ico", ".jpeg", ".jpg", ".png", ".webp")


@dataclass
class Plan:
    """One move, of one or more integrations to one side."""

    group: str
    placements: Mapping[str, Placement]
    named: dict[str, list[str]]
    """Each integration's files that the user has named, now or before."""
    sources: dict[PurePath, PurePath] = field(default_factory=dict)
    """What is carried, by where it goes."""
    present: set[PurePath] = field(default_factory=set)
    """Where the same content lies already."""
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    """The rows whose restore state is carried, by the side that they leave."""
    restored: list[str] = field(default_factory=list)
    left: dict[PurePath, str] = field(default_factory=dict)
    """What stays behind, and why."""
    copies: dict[PurePath, PurePath] = field(default_factory=dict)
    """What is copied and stays too, by where it goes."""
    copied_rows: dict[str, dict[str, str]] = field(default_factory=dict)
    """Like `rows`, for restore state that stays too."""
    limits: dict[str, Any] = field(default_factory=dict)
    """The options that the group is given."""
    notes: list[Phrase] = field(default_factory=list)
    """What is different there, in sentences."""

    def summary(self) -> dict[str, Any]:
        """Return what the move does, for an API client."""
        return {
            "integrations": list(self.placements),
            "files": [
                {"from": shown(source), "to": shown(target)}
                for target, source in self.sources.items()
            ],
            "restore_state": self.restored,
            "left": [
                {"path": shown(path), "reason": why} for path, why in self.left.items()
            ],
            "notes": [each.in_english() for each in self.notes],
        }

    def lines(self) -> list[str]:
        """Return what the move did, for a person."""
        return [
            *(f"{domain} runs in {self.group}." for domain in self.placements),
            *(f"Carried {shown(s)} to {shown(t)}" for t, s in self.sources.items()),
            *(f"Carried the restore state of {each}" for each in self.restored),
            *(f"Left {shown(path)}: {why}" for path, why in self.left.items()),
            *(each.in_english() for each in self.notes),
        ]


def make_plan(
    placer: Placer,
    placements: Mapping[str, Placement],
    named: Mapping[str, list[str]],
    files: Collection[str] = (),
    rows: Mapping[str, Rows] | None = None,
) -> Plan:
    """Plan a move, or raise if it cannot be made.

    `files` are further files of the first integration, and `named` those of earlier
    moves. `rows` are each integration's, where the stored ones may be out of date.
    """
    first, placement = next(iter(placements.items()))
    planner = _Planner(placer, Plan(placement.group, placements, dict(named)))
    planner.plan.limits, planner.plan.notes = follow(placer, placements)
    sides = {planner.side(each) for each in placements}
    planner.plan.notes += machine_notes(
        placer.config_dir, placer.settings.remote, sides, placement.group
    )
    if files:
        planner.add_named(first, [_name(each) for each in files])
    rows = load_rows(placer.config_dir) if rows is None else rows
    for domain in placements:
        planner.add(domain, rows.get(domain, {}))
    planner.check_quota()
    planner.note_leftovers()
    return planner.plan


def _name(text: str) -> PurePath:
    name = PurePath(text)
    if name.is_absolute() or not name.parts or ".." in name.parts or "\0" in text:
        raise PlacementError(f"{text!r} is not a path within the config folder").worded(
            "bad_path", path=text
        )
    return name


class _Planner:
    def __init__(self, placer: Placer, plan: Plan) -> None:
        self.plan = plan
        self._placer = placer
        # A granted copy is no integration's own, and gives way to what is carried.
        copies = {
            file_path(group, name)
            for group in groups_with_copies(placer.config_dir)
            for name in CopyFolder(placer.config_dir, group).paths()
        }
        links = Handover(placer.config_dir).links()
        self._files = Files(placer.config_dir, unseen=copies | links)
        self._claims = Claims(placer, plan.named)
        self._seen: set[PurePath] = set()

    def side(self, domain: str) -> str:
        """Return where an integration's data is now."""
        # A place is stored before an integration is first set up in a sandbox.
        placed = self._placer.placed.get(domain)
        return placed.group if placed else MAIN

    def add_named(self, domain: str, names: list[PurePath]) -> None:
        """Check the files that the user names. One forgotten on main can follow."""
        side = self.side(domain)
        if is_late := side == self.plan.group:
            if side == MAIN:
                raise PlacementError(
                    f"{domain} is on main, so no file can move"
                ).worded("no_files")
            side = MAIN
        for name in names:
            if why := self._objection(name, domain, side, is_named=True):
                raise PlacementError(f"{shown(name)} cannot move: {why}")
            if not self._find(side, name):
                raise PlacementError(f"There is no {shown(name)} in {side}").worded(
                    "no_file", path=shown(name)
                )
            if is_late:
                self._carry(name, domain, side, is_named=True)
        known = {*self.plan.named.get(domain, ()), *map(str, names)}
        self.plan.named[domain] = sorted(known)

    def add(self, domain: str, rows: Rows) -> None:
        """Add an integration's files and restore state."""
        if (side := self.side(domain)) == self.plan.group:
            return
        for name in map(PurePath, self.plan.named.get(domain, ())):
            self._carry(name, domain, side, is_named=True)
        for name in self._names(side):
            if is_named_after(name, domain):
                self._carry(name, domain, side, is_named=False)
        if side != MAIN:
            self._carry(BESIDE_CODE / domain, domain, side, is_named=False)
        self._carry_www(domain, side)
        if rows:
            self.plan.rows.setdefault(side, {}).update(rows)
            states = RestoreFile(self._placer.config_dir, side).states_of(rows)
            self.plan.restored += sorted(rows[each] for each in states)

    def _carry_www(self, domain: str, side: str) -> None:
        """Add what it publishes at `/local/DOMAIN`."""
        plan, files = self.plan, self._files
        name = PurePath("www", domain)
        top = file_path(side, name)
        for source in files.leaves(top) if files.is_folder(top) else ():
            # A sandbox would take a read-only one for a copy of main's.
            if (
                source in self._seen
                or not files.is_file(source)
                or files.is_read_only(source)
            ):
                continue
            target = file_path(plan.group, name / source.relative_to(top))
            # Main would let anything else run scripts, and a sandbox serves no card.
            if MAIN in (side, plan.group) and source.suffix.lower() not in _PICTURES:
                if side != MAIN:
                    plan.left[source] = "only pictures go into Home Assistant's www"
            elif self._claims.is_pinned(source):
                plan.left[source] = PINNED
            elif files.obstacle(target) or (
                files.exists(target) and not self._is_same(source, target)
            ):
                plan.left[source] = f"{shown(target)} is in its way"
            else:
                self._add_file(source, target)

    def _names(self, side: str) -> list[PurePath]:
        """Return the names in a side's config folder and `.storage`."""
        listing = self._files.listing
        in_storage = {
            *listing(file_path(side, STORAGE)),
            *listing(store_path(side, STORAGE)),
        }
        return [
            *(STORAGE / each for each in sorted(in_storage)),
            *map(PurePath, listing(file_path(side, PurePath()))),
        ]

    def _find(self, side: str, name: PurePath) -> list[PurePath]:
        """Return the store and the file that a side has under a name."""
        stores = [store_path(side, name)] if STORAGE in name.parents else []
        paths = dict.fromkeys([*stores, file_path(side, name)])
        return list(filter(self._files.exists, paths))

    def _objection(
        self, name: PurePath, domain: str, side: str, is_named: bool
    ) -> str | None:
        if side != MAIN and name.is_relative_to(BESIDE_CODE / domain):
            is_safe = self.plan.group != MAIN
            return (
                None
                if is_safe
                else "Home Assistant itself would run what lies beside the code"
            )
        if why := self._claims.objection(name, domain, is_named):
            return why
        if MAIN in (side, self.plan.group) and self._claims.is_included(name):
            return "configuration.yaml includes it"
        return None

    def _carry(self, top: PurePath, domain: str, side: str, is_named: bool) -> None:
        plan, files = self.plan, self._files
        for path in self._find(side, top):
            if path in self._seen:
                continue
            if why := self._objection(top, domain, side, is_named):
                plan.left[path] = why
                continue
            # It may have been noted as this integration's while another was planned.
            plan.left.pop(path, None)
            for source in files.leaves(path):
                if source in self._seen:
                    continue
                name = top / source.relative_to(path)
                if why := self._objection(name, domain, side, is_named):
                    plan.left[source] = why
                elif not (files.is_file(source) or files.is_folder(source)):
                    plan.left[source] = "it is a link or a special file"
                elif self._claims.is_pinned(source):
                    plan.left[source] = PINNED
                else:
                    self._add_file(source, self._target(side, name, source))
            self._seen.add(path)

    def _target(self, side: str, name: PurePath, source: PurePath) -> PurePath:
        is_of_stores = STORAGE in name.parents and (
            self._looks_like_store(source)
            if side == MAIN
            else source == store_path(side, name)
        )
        return (store_path if is_of_stores else file_path)(self.plan.group, name)

    def _looks_like_store(self, path: PurePath) -> bool:
        if not (self._files.is_file(path) and is_store(self._files.config_dir / path)):
            return False
        if self._files.size(path) > MAX_STORE_BYTES:
            raise PlacementError(
                f"{shown(path)} is too large a store for a sandbox"
            ).worded("large_store", path=shown(path))
        return True

    def _add_file(self, source: PurePath, target: PurePath) -> None:
        plan, files = self.plan, self._files
        # A group can have a store and a file of one name, and main cannot.
        if clash := next(
            (each for each in (target, *target.parents) if each in plan.sources), None
        ):
            plan.left[source] = f"{shown(plan.sources[clash])} takes its place"
            return
        if files.exists(target) and self._is_same(source, target):
            plan.present.add(target)
        elif obstacle := target if files.exists(target) else files.obstacle(target):
            raise PlacementError(
                f"{shown(obstacle)} is in the way of {shown(source)}, and a move"
                " overwrites nothing. Remove the one that you do not need"
            ).worded("in_the_way", obstacle=shown(obstacle), path=shown(source))
        self._seen.add(source)
        plan.sources[target] = source

    def _is_same(self, one: PurePath, other: PurePath) -> bool:
        if self._files.is_folder(one):
            return self._files.is_folder(other)
        return self._files.is_file(other) and self._files.have_same_content(one, other)

    def check_quota(self) -> None:
        """Refuse to fill a group so far that none of its stores could be saved."""
        if (group := self.plan.group) == MAIN:
            return
        root = store_path(group, STORAGE)
        new = {t: s for t, s in self.plan.sources.items() if t.is_relative_to(root)}
        stores = ({each: each for each in self._files.leaves(root)} | new).values()
        if new and (
            len(stores) > limits.MAX_STORES_PER_GROUP
            or sum(map(self._files.size, stores)) > limits.MAX_STORE_BYTES_PER_GROUP
        ):
            raise PlacementError(
                f"The stores would not fit the quota of {group}"
            ).worded("no_room", group=group)

    def note_leftovers(self) -> None:
        """Name what stays in a group that the move empties, as it may be needed."""
        plan = self.plan
        accounted = {*plan.sources.values(), *plan.left}
        accounted |= {folder for each in accounted for folder in each.parents}
        for side, members in self._placer.groups().items():
            if side == plan.group or not plan.placements.keys() >= set(members):
                continue
            for name in self._names(side):
                if self._claims.objection(name, members[0], is_named=True):
                    continue
                for path in self._find(side, name):
                    if path not in accounted:
                        plan.left[path] = "it is named after no integration that moved"
