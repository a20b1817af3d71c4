"""Works out how to part a group, and gives each part what a move would not carry.

Nobody has asked for this move, so it must lose nothing. Everything here blocks, and
the group must have no process.
"""

from collections.abc import Collection, Iterable, Iterator
from itertools import count
import logging
import os
from pathlib import PurePath
import re
import shutil

from ..const import PRIVATE_FOLDER, STORES_FOLDER
from ..copies.folder import CopyFolder
from ..fallback.disk import listing
from ..fallback.handover import Handover
from ..fallback.names import STORAGE, data_in, file_path, is_named_after, store_path
from ..folders import GroupFolders
from ..limits import MAX_UNCLAIMED_BYTES
from ..placement import Placement, Placer, Reason
from ..settings import PARTED, Settings
from ..tidying import remove_tree
from .claims import Claims
from .files import Files, shown
from .journal import Journal

_LOGGER = logging.getLogger(__name__)


class Parting:
    """One group, as it is before any of its integrations leaves."""

    def __init__(self, placer: Placer, settings: Settings, group: str) -> None:
        """Look at the group's members and files."""
        self._placer = placer
        self._settings = settings
        self._group = group
        self._config_dir = config_dir = placer.config_dir
        known = placer.place_all({*placer.placed, *placer.custom})
        self._members = {k: v for k, v in known.items() if v.group == group}
        journal = Journal(config_dir)
        self.requests = journal.requests
        """The moves that wait for a start. Any other move would call them off."""
        self._named = journal.named
        self._claims = Claims(placer, journal.named)
        # Each group is given its own granted copies, and loses them with the grant.
        granted = (file_path(group, e) for e in CopyFolder(config_dir, group).paths())
        self._files = Files(config_dir, {*granted, *Handover(config_dir).links()})
        self._unclaimed = [*self._find_unclaimed()]

    def parts(
        self, suspects: Collection[str], running: Collection[str]
    ) -> list[list[str]]:
        """Return the sets of integrations that are each to get a sandbox.

        `running` are all that the group would run. One set stays if no other would.
        """
        leaving = [
            sorted(each)
            for each in self._tied()
            if not each.isdisjoint(suspects) and not self._is_anchored(each)
        ]
        is_all = {each for part in leaving for each in part}.issuperset(running)
        return sorted(leaving)[is_all:]

    def _tied(self) -> list[set[str]]:
        """Return the members, in the sets that must share a process."""
        sets: list[set[str]] = []
        for domain in self._members:
            folder = self._placer.find(domain)
            uses = self._placer.uses(folder) if folder else ()
            tied = {domain, *(each for each in uses if each in self._members)}
            apart = [each for each in sets if each.isdisjoint(tied)]
            sets = [*apart, tied.union(*(each for each in sets if each not in apart))]
        return sets

    def _is_anchored(self, domains: Collection[str]) -> bool:
        """Return whether their entries know the group's folder by its full path."""
        return self._claims.names_within(file_path(self._group, PurePath()), domains)

    def placements(self, part: list[str]) -> dict[str, Placement]:
        """Return the places of a part's integrations, in a group that is new."""
        reasons = {each: self._members[each].reason for each in part}
        first = min(part, key=lambda each: reasons[each] is Reason.TOGETHER)
        group = self._new_name(first)
        return {
            each: Placement(group, Reason.PARTED, self._group)
            if each == first
            else Placement(group, Reason.TOGETHER)
            for each in part
        }

    def _new_name(self, domain: str) -> str:
        settings, config_dir = self._settings, self._config_dir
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
        names = {*data_in(self._config_dir, self._group)}
        for name in sorted(names - {STORAGE, STORAGE / "core.restore_state"}):
            if any(self._is_carried(name, each) for each in self._members):
                continue
            paths = {file_path(self._group, name)}
            if STORAGE in name.parents:
                paths.add(store_path(self._group, name))
            for path in paths:
                files = [*filter(self._files.is_file, self._files.leaves(path))]
                if sum(map(self._files.size, files)) <= MAX_UNCLAIMED_BYTES:
                    yield from files
                else:
                    _LOGGER.warning("%s is too large to copy, and stays", shown(path))

    def _is_carried(self, name: PurePath, domain: str) -> bool:
        return is_named_after(name, domain) and not self._claims.objection(
            name, domain, is_named=False
        )

    def furnish(self, group: str) -> None:
        """Give a new group the files that are no one's, and the requirements."""
        named = [
            each for member in self._members for each in self._named.get(member, ())
        ]
        for source in self._unclaimed:
            is_store = source.is_relative_to(STORES_FOLDER)
            place = store_path if is_store else file_path
            top = STORAGE if is_store else PurePath()
            name = top / source.relative_to(place(self._group, top))
            if not _is_within(name, named):
                self._files.copy(source, place(group, name))
        old, new = (self._folders(each).requirements for each in (self._group, group))
        try:
            # Installing them again would take minutes, and the internet.
            remove_tree(new)
            shutil.copytree(old, new, symlinks=True, copy_function=os.link)
        except OSError:
            remove_tree(new)

    def abandon(self, group: str) -> None:
        """Remove the folders of a new group that nothing has moved to."""
        folders = self._folders(group)
        stores = self._config_dir / store_path(group, STORAGE)
        for folder in (folders.private, folders.requirements, stores):
            remove_tree(folder)

    def _folders(self, group: str) -> GroupFolders:
        python = self._settings.of(self._group).python
        return GroupFolders(self._config_dir, group, python)


def _is_within(name: PurePath, others: Iterable[str]) -> bool:
    return any(map(name.is_relative_to, others))
