"""Leaves each sandboxed integration's data where plain Home Assistant looks for it.

Home Assistant may start without Sandbox, and then no code of ours runs. So its config
folder has links to the data in the sandboxes, and its restore state has theirs.

    While Sandbox runs:  links to the stores that are named after an integration.
    While it does not:   links to its files and its group's other stores too, and the
                         restore state. `hand_over` adds these, `take_back` ends them.

Main writes a store by replacing the file, and so its link. What lies in the place of a
link is therefore newer than what the link led to. Hold `locked` for all of this.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import all_suffixes
import logging
import os
from pathlib import Path, PurePath
import re
import shutil
from typing import Any, TypedDict

from ...model import file_names
from ...model.const import HANDOVER_FILE, MAIN, MOVES_FILE
from ...model.file_names import STORAGE
from ...util.disk import DAMAGE, envelope, is_store, listing, read_data, write_file
from .places import read_groups, read_released
from .restore import ENTITY_REGISTRY, RestoreFile, rows_by_domain

_LOGGER = logging.getLogger(__name__)

_VERSION = 1

# Python and uv look for these in the working directory.
_NEVER_LINKED = (*all_suffixes(), ".toml")
_ENTITY_ID = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")


class _Link(TypedDict):
    domain: str
    """The one that it is named after, or else any of its group."""
    group: str
    target: str


class _Handed(TypedDict):
    group: str
    mains_own: list[str]
    """What main had of its own under the integration's names."""
    rowless: list[str]
    """The entities without a registry row whose restore state came along."""
    saved_at: int
    """When main's restore state was last written. Every start changes that."""


class Handover:
    """What one config folder has handed over."""

    def __init__(self, config_dir: Path) -> None:
        """Read the records."""
        self._root = config_dir
        self._path = config_dir / HANDOVER_FILE
        stored = read_data(self._path)
        self._links: dict[str, _Link] = stored.get("links", {})
        self.handed: dict[str, _Handed] = stored.get("handed", {})
        """The integrations all of whose data is there for main."""
        groups = read_groups(config_dir)
        self.groups = {each: group for each, group in groups.items() if group != MAIN}
        self._domains = file_names.installed(config_dir).union(groups)
        self._named = read_data(config_dir / MOVES_FILE).get("named", {})

    def links(self) -> set[PurePath]:
        """Return the links that are there."""
        return {PurePath(e) for e in self._links if (self._root / e).is_symlink()}

    def link_stores(self) -> None:
        """Link the stores that are named after a sandboxed integration."""
        self._add_links(
            {
                name: _Link(domain=domain, group=group, target=str(path))
                for group in set(self.groups.values())
                for name, path in file_names.stores_in(self._root, group).items()
                if (domain := self._owner(name)) and self.groups.get(domain) == group
            }
        )

    def unlink(self, domains: Collection[str]) -> None:
        """Remove the links of these integrations, until the next `link_stores`."""
        for name in self.links():
            if self._links[str(name)]["domain"] in domains:
                (self._root / name).unlink()

    def hand_over(self, domains: Collection[str] | None = None) -> None:
        """Let main find all the data of these integrations, or else of every one."""
        chosen = {
            domain: group
            for domain, group in self.groups.items()
            if domains is None or domain in domains
        }
        if not chosen:
            return
        trusted = read_released(self._root)
        rowless = self._hand_over_states(chosen, trusted)
        on_main = set(file_names.data_in(self._root, MAIN)) - self.links()
        for domain in chosen.keys() - self.handed.keys():
            self.handed[domain] = _Handed(
                group=chosen[domain],
                mains_own=sorted(str(e) for e in on_main if self._owner(e) == domain),
                rowless=rowless[chosen[domain]],
                saved_at=self._saved_at(),
            )
        self._save()
        # Of the groups' copies of one file, the last written is the one in use.
        data = self._data_of(chosen, trusted)
        wanted = dict(
            sorted(data, key=lambda each: self._written_at(each[1]["target"]))
        )
        unsafe = self._unsafe(
            {name: e for name, e in wanted.items() if self._owner(name) not in trusted}
        )
        self._add_links({name: e for name, e in wanted.items() if name not in unsafe})

    def is_complete(self, domain: str) -> bool:
        """Return whether main finds all of an integration's data."""
        if domain in self.handed:
            return True
        group = self.groups[domain]
        rows = rows_by_domain(read_data(self._root / ENTITY_REGISTRY)).get(domain, {})
        return not RestoreFile(self._root, group).states_of(rows) and all(
            os.path.lexists(self._root / name)
            for name, _ in self._data_of({domain: group}, trusted=())
        )

    def take_back(self) -> None:
        """Give the sandboxes what main has written meanwhile, and remove every link."""
        handed = {
            domain: each
            for domain, each in self.handed.items()
            if self.groups.get(domain) == each["group"]
        }
        has_run = {e for e in handed if handed[e]["saved_at"] != self._saved_at()}
        self._take_back_new_files(has_run)
        for name, link in self._links.items():
            if (path := self._root / name).is_symlink():
                path.unlink()
            elif path.exists() and self.groups.get(link["domain"]) == link["group"]:
                self._carry(path, self._root / link["target"])
        rows = rows_by_domain(read_data(self._root / ENTITY_REGISTRY)) if handed else {}
        main = RestoreFile(self._root, MAIN)
        all_rows: dict[str, str] = {}
        for domain, each in handed.items():
            own = {e: e for e in each["rowless"]} | rows.get(domain, {})
            all_rows |= own
            if domain in has_run:
                theirs = RestoreFile(self._root, each["group"])
                old = theirs.states_of(own, is_trusted=True)
                if (new := old | main.states_of(own, is_trusted=True)) != old:
                    theirs.replace(own, new)
        # This needs no room on the disk. What follows does, and is only tidying.
        self._path.unlink(missing_ok=True)
        self._links, self.handed = {}, {}
        with suppress(OSError):
            main.replace(all_rows, {})

    def bring_unclaimed_home(self, groups: Collection[str]) -> None:
        """Move to main the stores of these groups that are named after nobody."""
        stores = [
            e for one in groups for e in file_names.stores_in(self._root, one).items()
        ]
        for name, path in sorted(stores, key=lambda each: -self._written_at(each[1])):
            if self._is_unclaimed(name) and not os.path.lexists(self._root / name):
                self._carry(self._root / path, self._root / name)

    def _written_at(self, path: PurePath | str) -> int:
        """Return when a file was last written, or anything right inside a folder."""
        times = [0]
        with suppress(OSError):
            top = self._root / path
            is_folder = top.is_dir(follow_symlinks=False)
            inside = [top / each for each in listing(top)] if is_folder else [top]
            times += (each.lstat().st_mtime_ns for each in inside)
        return max(times)

    def _owner(self, name: PurePath) -> str | None:
        if file_names.is_cores(name):
            return None
        named = (each for each in self._named if str(name) in self._named[each])
        return next(named, None) or file_names.owner(name, self._domains)

    def _is_unclaimed(self, name: PurePath) -> bool:
        return not (file_names.is_cores(name) or self._owner(name))

    def _data_of(
        self, chosen: dict[str, str], trusted: Collection[str]
    ) -> Iterator[tuple[PurePath, _Link]]:
        """Give the links that these integrations need.

        Nothing tells whose a file is that is named after nobody. Of those, main gets
        the stores, and the rest only for an integration that the user trusts.
        """
        for domain, group in chosen.items():
            data = file_names.data_in(self._root, group)
            for name in map(PurePath, self._named.get(domain, ())):
                if (self._root / (path := file_names.file_path(group, name))).exists():
                    data.setdefault(name, path)
            for name, path in data.items():
                if self._owner(name) == domain or (
                    self._is_unclaimed(name)
                    and (domain in trusted or name.parent == STORAGE)
                ):
                    yield name, _Link(domain=domain, group=group, target=str(path))

    def _unsafe(self, links: dict[PurePath, _Link]) -> set[PurePath]:
        """Return the names under which main would take a child's file for its own."""
        if not links:
            return set()
        unsafe = {
            name
            for name, link in links.items()
            if name.name.endswith(_NEVER_LINKED)
            or (target := self._root / link["target"]).is_symlink()
            or any(each.startswith("__init__.") for each in listing(target))
        }
        return unsafe | self._included(links)

    def _included(self, candidates: Collection[PurePath]) -> set[PurePath]:
        """Return those that main's YAML reads, or that hold something that it reads."""
        if not (files := [each for each in candidates if each.parent != STORAGE]):
            return set()
        try:
            from .includes import included_paths  # noqa: PLC0415

            included = included_paths(self._root)
        except ImportError, OSError, ValueError:
            return set(files)
        real = self._root.resolve()
        return {
            name
            for name in files
            for each in included
            if (real / name).is_relative_to(each) or each.is_relative_to(real / name)
        }

    def _add_links(self, wanted: dict[PurePath, _Link]) -> None:
        """Make these links, where main has nothing else of the name."""
        texts = {}
        for name, link in wanted.items():
            path, target = self._root / name, self._root / link["target"]
            folder = target.parent.resolve()
            text = folder.relative_to(path.parent.resolve(), walk_up=True) / target.name
            if path.readlink() == text if path.is_symlink() else not path.exists():
                texts[name] = text
        # First the record, since a link that it lacks would stay for good.
        if (links := self._links | {str(e): wanted[e] for e in texts}) != self._links:
            self._links = links
            self._save()
        for name, text in texts.items():
            with logging_failure(f"link {str(name)!r}"), suppress(FileExistsError):
                (self._root / name).symlink_to(text)

    def _hand_over_states(
        self, chosen: dict[str, str], trusted: Collection[str]
    ) -> dict[str, list[str]]:
        """Add restore state to main's. Return each group's entities without a row."""
        rows = rows_by_domain(read_data(self._root / ENTITY_REGISTRY))
        main = RestoreFile(self._root, MAIN)
        taken = main.entity_ids().union(*(each.values() for each in rows.values()))
        files = {group: RestoreFile(self._root, group) for group in chosen.values()}
        rowless = {
            group: sorted(filter(_ENTITY_ID.fullmatch, file.entity_ids() - taken))
            for group, file in files.items()
        }
        all_rows: dict[str, str] = {}
        states: dict[str, Any] = {}
        for domain, group in chosen.items():
            handed = self.handed.get(domain)
            without_row = handed["rowless"] if handed else rowless[group]
            own = {each: each for each in without_row} | rows.get(domain, {})
            all_rows |= own
            states |= files[group].states_of(own, is_trusted=domain in trusted)
            if handed:
                # Main's are the newer ones, but it drops any that is unused for a week.
                states |= main.states_of(own, is_trusted=True)
        main.replace(all_rows, states)
        return rowless

    def _take_back_new_files(self, domains: Collection[str]) -> None:
        """Carry over what these have begun to keep while they ran on main."""
        if not domains:
            return
        new = {
            name: domain
            for name in file_names.data_in(self._root, MAIN)
            if (domain := self._owner(name))
            and domain in domains
            and str(name) not in (*self._links, *self.handed[domain]["mains_own"])
            and not (self._root / name).is_symlink()
        }
        entries = str(read_data(self._root / STORAGE / "core.config_entries"))
        for name in new.keys() - self._included(new):
            path, group = self._root / name, self.groups[new[name]]
            if str(path.absolute()) in entries:
                continue
            is_of_stores = name.parent == STORAGE and (path.is_dir() or is_store(path))
            place = file_names.store_path if is_of_stores else file_names.file_path
            if not os.path.lexists(target := self._root / place(group, name)):
                self._carry(path, target)

    def _carry(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir(follow_symlinks=False):
            shutil.rmtree(target)
        elif source.is_dir() or target.is_symlink():
            target.unlink(missing_ok=True)
        shutil.move(source, target)

    def _saved_at(self) -> int:
        with suppress(FileNotFoundError):
            return (self._root / STORAGE / "core.restore_state").stat().st_mtime_ns
        return 0

    def _save(self) -> None:
        data = {"links": self._links, "handed": self.handed}
        write_file(self._path, envelope(self._path, _VERSION, data))


@contextmanager
def logging_failure(what: str) -> Iterator[None]:
    """A precaution that cannot be taken is no reason to stop anything."""
    try:
        yield
    except (OSError, *DAMAGE) as err:
        _LOGGER.warning("Cannot %s for a start without Sandbox: %s", what, err)
