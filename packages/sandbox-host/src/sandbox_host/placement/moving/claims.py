"""Whose a file is. Nothing records that, so it goes by the name.

A child can give its files any name. So the same claims hold in both directions:
what could not be taken from main cannot be brought to main either.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
import os
from pathlib import Path, PurePath
from typing import Any

from sandbox_protocol.tables.grants import Kind

from ...model.errors import PlacementError
from ...model.file_moves import is_shared
from ...model.file_names import is_cores, owner
from ...util.strings import strings_in
from ..fallback.includes import included_paths
from ..lists import RIGHTS
from ..placer import Placer
from ..rules import is_runtime
from ..store import load_entries


class Claims:
    """Who has a claim to which names in one config folder."""

    def __init__(self, placer: Placer, named: Mapping[str, Collection[str]]) -> None:
        """Take the files that the user has named as each integration's."""
        self._placer = placer
        self._config_dir = placer.config_dir
        self._named = named
        self._domains = {*placer.domains, *placer.placed}

    def objection(self, name: PurePath, domain: str, is_named: bool) -> str | None:
        """Return who else has a claim to a name, in words."""
        if is_cores(name):
            return "it is Home Assistant's own"
        if any(map(name.is_relative_to, RIGHTS.get(domain, {}).get(Kind.FILES, ()))):
            return "you edit it, and the sandbox gets a copy"
        for other, names in self._named.items():
            if other != domain and any(map(name.is_relative_to, names)):
                return f"it belongs to {other}"
        longest = owner(name, self._domains)
        if longest and longest != domain and (not is_named or self._is_in_use(longest)):
            return f"it belongs to {longest}"
        return None

    def is_included(self, name: PurePath) -> bool:
        """Return whether main's YAML reads that name, whether or not it exists."""
        return any(map(self._real(name).is_relative_to, self._included))

    def is_pinned(self, path: PurePath) -> bool:
        """Return whether an entry knows a file by its full path."""
        return any(map(self._real(path).is_relative_to, self._in_entries))

    def names_within(self, folder: PurePath, domains: Collection[str]) -> bool:
        """Return whether an entry of theirs has a full path to or into a folder."""
        entries = [e for e in load_entries(self._config_dir) if e["domain"] in domains]
        return any(e.is_relative_to(self._real(folder)) for e in self._paths(entries))

    def _paths(self, entries: list[Any]) -> Iterator[Path]:
        texts = (text for text in strings_in(entries) if text.startswith("/"))
        return (self._real(text) for text in texts if text.isprintable())

    def _real(self, path: PurePath | str) -> Path:
        return Path(os.path.realpath(self._config_dir / path))

    def _is_in_use(self, domain: str) -> bool:
        placer = self._placer
        return domain in {*placer.entries, *placer.placed, *placer.custom} or (
            is_runtime(placer.built_in_manifest(domain))
        )

    @cached_property
    def _in_entries(self) -> set[Path]:
        home = self._real("")
        paths = self._paths(load_entries(self._config_dir))
        return {
            path
            for path in paths
            if path.is_relative_to(home) and not is_shared(path.relative_to(home))
        }

    @cached_property
    def _included(self) -> set[Path]:
        try:
            return included_paths(self._config_dir)
        except ValueError as err:
            raise PlacementError(
                f"{err} is not valid YAML, so there is no telling which files it"
                " includes. Mend it first"
            ) from err
