"""Applies the rules to the integrations on disk. Everything here blocks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
import json
import os
from pathlib import Path
import re
from threading import RLock
from typing import Any

from sandbox_protocol.tables.grants import Kind

from ..model.const import BUILT_IN, BUILT_IN_PREFIX, CUSTOM, DOMAIN, MAIN, OWN_PREFIX
from ..model.file_names import BUILT_IN_FOLDER, with_hidden_data
from ..model.git_sources import GitSource
from ..model.limits import MAX_MANIFEST_BYTES
from ..model.settings import Settings
from ..util.disk import write_file
from ..util.unwritten import BACKLOG
from .dependencies import tied_groups
from .fallback.places import guess_groups, read_released
from .links import LINKED, PLAYERS, places_beside, used_by_custom
from .lists import REACHES_INTO_MAIN, RIGHTS
from .pins import code_folder, load_pins
from .rules import (
    DEFAULT_INTEGRATIONS,
    Needs,
    Placement,
    Reason,
    Records,
    classify,
    needs,
)
from .store import (
    are_intact,
    count_entries,
    lenders_of_ports,
    load_placements,
    save_placements,
)

_HELD = (Reason.DOES_NOT_CROSS, Reason.CAN_MOVE)


class Placer:
    """Places the integrations of one config folder."""

    def __init__(
        self,
        config_dir: Path,
        custom_folders: Iterable[Path] | None = None,
        in_yaml: Iterable[str] = (),
        *,
        settings: Settings | None = None,
    ) -> None:
        """Read the records. On first use, what is installed so far stays on main."""
        self.config_dir = config_dir
        self._custom_folders = list(
            custom_folders or [config_dir / "custom_components"]
        )
        self._lock = RLock()
        self._decided: dict[Path, Placement] = {}
        self._placed_custom: set[str] = set()
        self.entries = count_entries(config_dir)
        custom = {
            each.name for root in self._custom_folders for each in _integrations(root)
        }
        self.installed = frozenset(custom)
        placed = load_placements(config_dir)
        found = guess_groups(config_dir) if placed is None else {}
        self.was_lost = bool(placed or found) and not are_intact(config_dir)
        """Whether the placements come from the spare copy, or from where data is."""
        if placed is None:
            placed = dict.fromkeys(
                custom - {DOMAIN}, Placement(MAIN, Reason.PREEXISTING)
            ) | {each: Placement(group, Reason.FOUND) for each, group in found.items()}
        self._released = read_released(config_dir)
        # One that was released before it had a place has all its data on main.
        for domain in self._released:
            placed.setdefault(domain, Placement(MAIN, Reason.ASSIGNED))
        self.placed = placed
        self.pins = {
            domain: source
            for domain, source in load_pins(config_dir).items()
            if not (domain in custom and domain in placed)
            or (placed[domain].group != MAIN and domain not in self._released)
        }
        """The git sources in force. Main runs only what is installed."""
        self.custom = custom = custom.union(self.pins)
        self.domains = custom | {
            each.name for each in BUILT_IN_FOLDER.iterdir() if each.name[0] != "_"
        }
        """Every domain that was installed when the records were read."""
        self.in_yaml = frozenset(in_yaml)
        self.settings = self.respelled(settings or Settings())
        """The home's, which a move keeps to and adds to."""
        # One that is added again must not start without the data that it left.
        was_on_main = {*self.entries, *with_hidden_data(config_dir)}
        self._records = Records(
            placed,
            was_on_main,
            self.in_yaml,
            lending_ports=lenders_of_ports(config_dir),
            settings=replace(self.settings),
        )
        self._records = replace(self._records, linked=self._linked_places())
        self._follow_dependencies(
            {*custom, *placed, *self.entries, *self._records.in_yaml}
        )

    def respelled(self, settings: Settings) -> Settings:
        """Return settings whose YAML has each group under the name that it goes by."""
        by_default = {OWN_PREFIX + each for each in self.custom}
        by_default |= {BUILT_IN_PREFIX + each for each in RIGHTS} | {PLAYERS}
        if settings.group_per_integration:
            by_default |= self.domains
        stored = {BUILT_IN, CUSTOM, *self.stored_groups().values()} - {MAIN}
        return settings.respelled(stored, settings.chosen.get("groups", ()), by_default)

    def _linked_places(self, afresh: Collection[str] = ()) -> dict[str, str]:
        """Return where each has to be, in order to share objects with another."""
        settled = dict.fromkeys(self.entries, MAIN) | self.stored_groups()
        settled = {k: v for k, v in settled.items() if k not in afresh}
        settled |= dict.fromkeys(self._released, MAIN)
        held = {*self.in_yaml}
        for domain in self.custom:
            if settled.get(domain) == MAIN and (folder := self.find(domain)):
                held |= used_by_custom(self.uses(folder), _files(folder))
        closed = {settled[each] for each in self.custom if each in settled}
        places = dict.fromkeys(held, MAIN) | settled
        places = {k: v for k, v in places.items() if k in LINKED - self.custom}
        return places | places_beside(places, closed)

    def _follow_dependencies(self, in_use: set[str]) -> None:
        """Note which side each integration in use needs its dependencies on."""
        names = in_use | DEFAULT_INTEGRATIONS
        below = {
            folder: self._all_dependencies(folder)
            for folder in filter(None, map(self.find, names))
        }
        for folder in filter(
            None, map(self.find, set().union(*below.values()) - names)
        ):
            below[folder] = self._all_dependencies(folder)
        # What is needed on main draws in the built-ins that depend on it, and those
        # their other dependencies.
        while on_main := {
            dependency
            for folder, dependencies in below.items()
            if self.place_folder(folder).group == MAIN
            for dependency in dependencies
        }.difference(self._records.needed_on_main):
            on_main.update(self._records.needed_on_main)
            self._records = replace(self._records, needed_on_main=on_main)
            self._decided.clear()
        self._tie(below, self.placed)

    def _tie(self, folders: Iterable[Path], settled: Mapping[str, Placement]) -> None:
        """Note the group that a dependency takes each to, but for the settled ones."""
        places = {folder: self.place_folder(folder) for folder in folders}
        places = {k: v for k, v in places.items() if v.group != MAIN}
        tied = tied_groups(
            {folder.name: _manifest(folder)["dependencies"] for folder in places},
            {folder.name: place for folder, place in places.items()},
            settled,
            self.custom,
        )
        with self._lock:
            tied |= self._records.needed_in_group
            self._records = replace(self._records, needed_in_group=tied)
            self._decided = {
                k: v for k, v in self._decided.items() if k.name not in tied
            }

    @property
    def released(self) -> dict[str, str]:
        """Return those that the user runs on main for now, and the group of each."""
        groups = {each: self.placed[each].group for each in self._released}
        return {each: group for each, group in groups.items() if group != MAIN}

    def find(self, domain: str) -> Path | None:
        """Return the folder that Home Assistant would load a domain from."""
        if not re.fullmatch(r"[\w-]{1,64}", domain):
            return None
        folders = [root / domain for root in (*self._custom_folders, BUILT_IN_FOLDER)]
        if domain in self.pins:
            source = self.pins[domain]
            folders = [code_folder(self.config_dir, domain, source)] if source else []
        return next(
            (each for each in folders if (each / "manifest.json").is_file()), None
        )

    def pin(self, domain: str, source: GitSource) -> Placement:
        """Take a domain's code from a cached source from now on, and place it."""
        # Other threads may be going through these.
        self.pins = self.pins | {domain: source}
        self.custom = self.custom | {domain}
        self.domains = self.domains | {domain}
        folder = code_folder(self.config_dir, domain, source)
        others = {*self.custom, *self.placed, *_manifest(folder)["dependencies"]}
        # The others may be running.
        settled = self.place_all(others - {domain}) | self.placed
        self._tie([folder, *filter(None, map(self.find, settled))], settled)
        return self.place_folder(folder)

    @staticmethod
    def is_built_in(folder: Path) -> bool:
        """Return whether a folder holds one of Home Assistant's own integrations."""
        return folder.parent == BUILT_IN_FOLDER

    def built_in_manifest(self, domain: str) -> dict[str, Any] | None:
        """Return the manifest of the built-in integration of that name, if any."""
        folder = BUILT_IN_FOLDER / domain
        return _manifest(folder) if (folder / "manifest.json").is_file() else None

    def place_folder(self, folder: Path) -> Placement:
        """Return the placement of the integration in a folder, until it moves."""
        if not self.is_built_in(folder):
            # It may have been installed since the records were read.
            self._placed_custom.add(folder.name)
        if folder.name in self.released:
            return Placement(MAIN, Reason.RELEASED)
        with self._lock:
            if folder not in self._decided:
                # This stands while its dependencies are placed, in case of a cycle.
                self._decided[folder] = Placement(MAIN, Reason.DOES_NOT_CROSS)
                manifest = _manifest(folder)
                records = replace(
                    self._records, in_sandboxes=self._in_sandboxes(manifest)
                )
                self._decided[folder] = classify(manifest, _files(folder), records)
            return self._decided[folder]

    def place_afresh(self, folder: Path) -> Placement:
        """Return the placement that an integration would get if it were new."""
        manifest = _manifest(folder)
        held = {k for k, v in self.placed.copy().items() if v.reason in _HELD}
        on_offer = held - REACHES_INTO_MAIN.keys()
        records = replace(
            self._records,
            placed={k: v for k, v in self.placed.copy().items() if k != folder.name},
            with_entries=(),
            linked=self._linked_places({folder.name, *on_offer}),
            in_sandboxes=self._in_sandboxes(manifest),
            settings=self.settings,
        )
        return classify(manifest, _files(folder), records)

    def place_all(self, domains: Iterable[str]) -> dict[str, Placement]:
        """Return the placements of those of these domains that are installed."""
        folders = filter(None, map(self.find, domains))
        return {folder.name: self.place_folder(folder) for folder in folders}

    def needs(self, folder: Path) -> Needs:
        """Return what the integration in a folder needs of its sandbox."""
        manifest = _manifest(folder)
        return needs(manifest, _files(folder), self._in_sandboxes(manifest))

    @staticmethod
    def dependencies(folder: Path) -> list[str]:
        """Return the integrations that the one in a folder cannot do without."""
        return list(_manifest(folder)["dependencies"])

    @staticmethod
    def uses(folder: Path) -> list[str]:
        """Return the integrations that the one in a folder depends on, or may."""
        manifest = _manifest(folder)
        after = manifest.get("after_dependencies")
        after = after if isinstance(after, list) else []
        return [*manifest["dependencies"], *(e for e in after if isinstance(e, str))]

    def _in_sandboxes(self, manifest: dict[str, Any]) -> dict[str, str]:
        return {
            domain: group
            for domain in manifest["dependencies"]
            if (folder := self.find(domain))
            and (group := self.place_folder(folder).group) != MAIN
        }

    def _all_dependencies(self, folder: Path) -> set[str]:
        found: set[str] = set()
        todo = [folder]
        while todo:
            new = set(_manifest(todo.pop())["dependencies"]) - found
            found |= new
            todo += filter(None, map(self.find, new))
        return found

    def stored_groups(self) -> dict[str, str]:
        """Return the group of each integration whose place is stored."""
        return {domain: each.group for domain, each in self.placed.copy().items()}

    def neighbours(self, domain: str) -> list[str]:
        """Return the others in an integration's sandbox."""
        groups = self.groups().values()
        return sorted({*next((g for g in groups if domain in g), ())} - {domain})

    def rights(self, domain: str, beside: Collection[str]) -> Mapping[Kind, list[str]]:
        """Return what an integration may do unasked, in a process with these others.

        Custom code, and all that shares its sandbox, gets only what the user grants.
        So does one in the sandbox that most built-in integrations share.
        """
        placed = self.placed.get(domain)
        if (
            placed
            and placed.group == BUILT_IN
            and not self.settings.of(BUILT_IN).external
        ):
            return {}
        if domain not in RIGHTS or any(
            each in self.custom or each in self._placed_custom
            for each in (domain, *beside, *self.neighbours(domain))
        ):
            return {}
        return RIGHTS[domain]

    def groups(self) -> dict[str, list[str]]:
        """Return the domains stored as placed in each sandbox. This does not block."""
        groups = defaultdict(list)
        for domain, placement in sorted(self.placed.copy().items()):
            if placement.group != MAIN and domain not in self._released:
                groups[placement.group].append(domain)
        return dict(groups)

    def keep(self, placements: Mapping[str, Placement]) -> None:
        """Store placements, so that no later change of the rules moves them.

        One that is stored already stands: only a move may change it.
        """
        with self._lock:
            # A full disk must not keep an integration from starting.
            save_placements(
                self.config_dir, {**placements, **self.placed}, BACKLOG.write
            )
            self.placed.update({**placements, **self.placed})

    def replace(
        self,
        placements: Mapping[str, Placement],
        write: Callable[[Path, bytes], None] = write_file,
    ) -> None:
        """Store the placements that a move has made, or new reasons for the same."""
        with self._lock:
            save_placements(self.config_dir, {**self.placed, **placements}, write)
            self.placed.update(placements)
            for folder in list(self._decided):
                if folder.name in placements:
                    del self._decided[folder]

    def keep_what_is_on_main(self) -> None:
        """Store the place of every integration that is configured on main."""
        configured = {*self.entries, *self._records.in_yaml} - {DOMAIN}
        self.keep(
            {
                domain: each
                for domain, each in self.place_all(configured).items()
                if each.reason
                in (Reason.PREEXISTING, Reason.DOES_NOT_CROSS, Reason.YAML)
            }
        )
        self.replace(dict(self._reasons_now()), BACKLOG.write)

    def _reasons_now(self) -> Iterator[tuple[str, Placement]]:
        """Judge anew those that a sandbox could not run. All stay on main."""
        for domain, stored in self.placed.copy().items():
            if stored.reason in _HELD and (folder := self.find(domain)):
                now = self.place_afresh(folder)
                if now.reason in (Reason.DOES_NOT_CROSS, Reason.YAML):
                    yield domain, now
                elif now.group != MAIN and self.is_built_in(folder):
                    yield domain, Placement(MAIN, Reason.CAN_MOVE)
                else:
                    yield domain, Placement(MAIN, Reason.PREEXISTING)


def _integrations(root: Path) -> Iterator[Path]:
    return (each.parent for each in root.glob("*/manifest.json"))


def _files(folder: Path) -> set[str]:
    """Return the names of an integration's modules and packages."""
    # Each boot does this for some 100 integrations, and paths are slow to make.
    with os.scandir(folder) as entries:
        return {
            each.name
            for each in entries
            if each.name.endswith(".py")
            or os.access(f"{each.path}/__init__.py", os.F_OK)
        }


def _manifest(folder: Path) -> dict[str, Any]:
    """Read a manifest. A custom one may hold anything, and the loader reports that."""
    try:
        with (folder / "manifest.json").open("rb") as file:
            manifest = dict(json.loads(file.read(MAX_MANIFEST_BYTES)))
    except OSError, RecursionError, TypeError, ValueError:
        manifest = {}
    listed = manifest.get("dependencies")
    return manifest | {
        "domain": folder.name,
        "is_built_in": Placer.is_built_in(folder),
        "dependencies": [each for each in listed if isinstance(each, str)]
        if isinstance(listed, list)
        else [],
    }
