"""Works out how to part a group, and gives each part what a move would not carry.

Nobody has asked for this move, so it must lose nothing. Everything here blocks, and
the group must have no process.
"""

from collections.abc import Collection, Iterator
from itertools import count
import logging
import os
from pathlib import Path, PurePath
import re
import shutil

from sandbox_protocol.folders.tidying import remove_tree
from sandbox_protocol.text import shown

from ...model.const import PRIVATE_FOLDER, REQUIREMENTS_FOLDER, STORES_FOLDER
from ...model.copy_folder import CopyFolder
from ...model.file_moves import Files
from ...model.file_names import (
    BESIDE_CODE,
    STORAGE,
    data_in,
    file_path,
    is_named_after,
    store_path,
)
from ...model.limits import MAX_UNCLAIMED_BYTES
from ...model.settings import PARTED
from ...util.disk import listing
from ..dependencies import tied_sets
from ..fallback.handover import Handover
from ..fallback.restore import RestoreFile
from ..placer import Placer
from ..rules import Placement, Reason
from ..store import load_rows
from .claims import Claims
from .journal import Journal
from .plan import PINNED, Plan

_LOGGER = logging.getLogger(__name__)


class Parting:
    """One group, as it is before any of its integrations leaves."""

    def __init__(self, placer: Placer, group: str, *, copies_all: bool = False) -> None:
        """Look at the group's members and files. What is large is not always copied."""
        self._placer = placer
        self._group = group
        self._copies_all = copies_all
        self._config_dir = config_dir = placer.config_dir
        known = placer.place_all({*placer.placed, *placer.custom})
        self.members = {k: v for k, v in known.items() if v.group == group}
        # The files of one that is uninstalled or released are still its own.
        stored = (each for each, place in placer.placed.items() if place.group == group)
        self._owners = {*self.members, *stored}
        journal = Journal(config_dir)
        self.requests = journal.requests
        """The moves that wait for a start. Any other move would call them off."""
        self._named = [e for one in self._owners for e in journal.named.get(one, ())]
        self._claims = Claims(placer, journal.named)
        # Each group is given its own granted copies, and loses them with the grant.
        granted = (file_path(group, e) for e in CopyFolder(config_dir, group).paths())
        self._files = Files(config_dir, {*granted, *Handover(config_dir).links()})
        self._unclaimed = [*self._find_unclaimed()]

    @property
    def unclaimed_bytes(self) -> int:
        """Return the size of what each part gets a copy of."""
        return sum(map(self._files.size, filter(self._files.is_file, self._unclaimed)))

    def parts(
        self, suspects: Collection[str], running: Collection[str]
    ) -> list[list[str]]:
        """Return the sets of integrations that are each to get a sandbox.

        `running` are all that the group would run. One set stays if no other would.
        """
        leaving = [
            sorted(each)
            for each in self.tied()
            if not each.isdisjoint(suspects) and not self.is_anchored(each)
        ]
        is_all = {each for part in leaving for each in part}.issuperset(running)
        return sorted(leaving)[is_all:]

    def tied(self, unheard: Collection[str] = ()) -> list[set[str]]:
        """Return the members, in the sets that must share a process.

        What the manifests of `unheard` say does not count.
        """
        folders = filter(None, map(self._placer.find, self.members))
        uses = {each.name: self._placer.uses(each) for each in folders}
        return tied_sets({k: () if k in unheard else v for k, v in uses.items()})

    def is_anchored(self, domains: Collection[str]) -> bool:
        """Return whether their entries know the group's folder by its full path."""
        return self._claims.names_within(file_path(self._group, PurePath()), domains)

    def placements(self, part: list[str]) -> dict[str, Placement]:
        """Return the places of a part's integrations, in a group that is new."""
        reasons = {each: self.members[each].reason for each in part}
        first = min(part, key=lambda each: reasons[each] is Reason.TOGETHER)
        group = self._new_name(first)
        return {
            each: Placement(group, Reason.PARTED, self._group)
            if each == first
            else Placement(group, Reason.TOGETHER)
            for each in part
        }

    def _new_name(self, domain: str) -> str:
        settings, config_dir = self._placer.settings, self._config_dir
        origins = settings.chosen.get(PARTED, {})
        taken = {
            *(each.group for each in self._placer.placed.values()),
            *settings.yaml.get("groups", ()),
            *settings.chosen.get("groups", ()),
            *(name for name, origin in origins.items() if origin != self._group),
            *listing(config_dir / PRIVATE_FOLDER),
            *listing(config_dir / STORES_FOLDER),
        }
        taken = {each.casefold() for each in taken}
        stem = f"{self._group[:20]}-{re.sub(r'\W', '_', domain)[:25]}"
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(each for each in names if each.casefold() not in taken)

    def _find_unclaimed(self) -> Iterator[PurePath]:
        """Give the files that no move carries, of which any member may need any."""
        files, names = self._files, {*data_in(self._config_dir, self._group)}
        for name in sorted(
            names - {BESIDE_CODE, STORAGE, STORAGE / "core.restore_state"}
        ):
            if any(self._is_carried(name, each) for each in self._owners):
                continue
            paths = {file_path(self._group, name)}
            if STORAGE in name.parents:
                paths.add(store_path(self._group, name))
            for path in paths:
                leaves = [
                    each
                    for each in files.leaves(path)
                    if (files.is_file(each) or files.is_folder(each))
                    and not any(map(self._name(each).is_relative_to, self._named))
                ]
                size = sum(map(files.size, filter(files.is_file, leaves)))
                if self._copies_all or size <= MAX_UNCLAIMED_BYTES:
                    yield from leaves
                else:
                    _LOGGER.warning("%s is too large to copy, and stays", shown(path))

    def _is_carried(self, name: PurePath, domain: str) -> bool:
        return is_named_after(name, domain) and not self._claims.objection(
            name, domain, is_named=False
        )

    def _name(self, path: PurePath) -> PurePath:
        """Return the name by which integrations know a file of the group's."""
        if path.is_relative_to(stores := store_path(self._group, STORAGE)):
            return STORAGE / path.relative_to(stores)
        return path.relative_to(file_path(self._group, PurePath()))

    def furnish(self, plan: Plan) -> None:
        """Add to a part's move what is no one's, and give it the requirements."""
        group, files = plan.group, self._files
        # Another's entry may name a file of theirs, which then has to stay too.
        pinned = [k for k, why in plan.left.items() if why == PINNED]
        for source in (*self._unclaimed, *pinned):
            place = store_path if source.is_relative_to(STORES_FOLDER) else file_path
            if not files.exists(target := place(group, self._name(source))):
                plan.copies[target] = source
        plan.left = {k: v for k, v in plan.left.items() if k not in self._unclaimed}
        rows = load_rows(self._config_dir).values()
        claimed = {
            each for one in (*rows, *plan.rows.values()) for each in one.values()
        }
        rowless = RestoreFile(self._config_dir, self._group).entity_ids() - claimed
        plan.copied_rows = {self._group: {each: each for each in sorted(rowless)}}
        self.abandon(group)
        if (requirements := self._requirements(self._group)).is_dir():
            # Installing them again would take minutes, and the internet.
            new = self._requirements(group)
            shutil.copytree(requirements, new, symlinks=True, copy_function=_link)

    def hand_down(self, plan: Plan) -> None:
        """Have a furnished move leave nothing behind, if it empties the group."""
        placed = {**self._placer.placed, **plan.placements}
        if all(each.group != self._group for each in placed.values()):
            kept = {k: v for k, v in plan.copies.items() if self._claims.is_pinned(v)}
            plan.sources |= {k: v for k, v in plan.copies.items() if k not in kept}
            plan.copies = kept
            rows = plan.copied_rows.pop(self._group)
            plan.rows[self._group] = plan.rows.get(self._group, {}) | rows

    def abandon(self, group: str) -> None:
        """Remove the requirements of a group that has no integration."""
        if all(each.group != group for each in self._placer.placed.values()):
            remove_tree(self._requirements(group))

    def _requirements(self, group: str) -> Path:
        return self._config_dir / REQUIREMENTS_FOLDER / group


def _link(source: str, target: str) -> None:
    """Take no room, where links can be made. See `GroupFolders.own_requirements`."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
