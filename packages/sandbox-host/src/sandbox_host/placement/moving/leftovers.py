"""Empties a group's folders once its integrations have moved to main for good.

A move leaves what is named after no integration, and what lies beside the code. Main
is about to run those integrations itself, so it now takes these too. Nothing of main's
is overwritten, and what cannot come stays where it is. Everything here blocks.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import all_suffixes
import json
from pathlib import PurePath

from sandbox_protocol.folders.listing import MARKER

from ...model.const import MAIN
from ...model.copy_folder import CopyFolder
from ...model.errors import PlacementError
from ...model.file_moves import Files
from ...model.file_names import BESIDE_CODE, STORAGE, file_path, store_path
from ...util.disk import DAMAGE, write_file
from ..fallback.restore import RestoreFile
from ..placer import Placer
from .claims import Claims

# Home Assistant's own folders in which integrations keep things too.
_SHARED = ("media", "www")
_CODE = (*all_suffixes(), ".toml")
# Where a sandbox lists the files that came with the code.
_SHIPPED = ".shipped"


class Leftovers:
    """What one group still has."""

    def __init__(self, placer: Placer, group: str, members: Collection[str]) -> None:
        """Take the integrations that were in the group."""
        self._config_dir = placer.config_dir
        self._files = Files(placer.config_dir)
        self._claims = Claims(placer, {})
        self._group = group
        # What a deleted integration has left must not reach main unasked.
        self._members = [each for each in members if placer.find(each)]

    def bring_home(self) -> None:
        """Carry all that main can take, and remove what is only a copy."""
        CopyFolder(self._config_dir, self._group).update({})
        self._files.remove(file_path(self._group, PurePath(MARKER)))
        for domain in self._files.listing(file_path(self._group, BESIDE_CODE)):
            self._settle_shipped(BESIDE_CODE / domain)
        self._carry_restore_state()
        for source, name in self._sources():
            with suppress(OSError, PlacementError):
                if self._files.is_file(source) and self._may_come(source, name):
                    self._carry(source, name)
                elif (self._config_dir / source).is_socket():
                    (self._config_dir / source).unlink()

    def _sources(self) -> Iterator[tuple[PurePath, PurePath]]:
        stores = store_path(self._group, STORAGE)
        private = file_path(self._group, PurePath())
        for root, on_main in ((stores, STORAGE), (private, PurePath())):
            for source in list(self._files.leaves(root)):
                if source != root:
                    yield source, on_main / source.relative_to(root)

    def _may_come(self, source: PurePath, name: PurePath) -> bool:
        claims, members = self._claims, self._members
        if not members or name.name.endswith(_CODE) or claims.is_pinned(source):
            return False
        return not claims.is_included(name) and (
            name.parts[0] in _SHARED
            or any(BESIDE_CODE / each in name.parents for each in members)
            or any(not claims.objection(name, each, is_named=True) for each in members)
        )

    def _carry(self, source: PurePath, name: PurePath) -> None:
        files = self._files
        if not files.exists(name):
            files.copy(source, name)
        if files.is_file(name) and files.have_same_content(source, name):
            files.remove(source)

    def _carry_restore_state(self) -> None:
        """Carry the states of entities without a registry row."""
        own, main = (RestoreFile(self._config_dir, e) for e in (self._group, MAIN))
        rows = {each: each for each in own.entity_ids()}
        new = {each: each for each in rows.keys() - main.entity_ids()}
        with suppress(OSError):
            main.replace(new, own.states_of(new))
            if not own.is_damaged:
                # The rest is of rows that the registry has forgotten.
                own.path.unlink()

    def _settle_shipped(self, installed: PurePath) -> None:
        """Remove the copies of an integration's own files, and keep its changes."""
        files, folder = self._files, file_path(self._group, installed)
        digests: dict[PurePath, str] = {}
        with suppress(OSError, *DAMAGE), files.open(folder / _SHIPPED) as record:
            listed = json.load(record)["files"].items()
            digests = {PurePath(name): digest for name, (_, digest) in listed}
        for path in list(filter(files.is_file, files.leaves(folder))):
            inner = path.relative_to(folder)
            if inner == PurePath(_SHIPPED) or path.suffix == ".pyc":
                files.remove(path)
            elif (shipped := digests.get(inner)) is None:
                continue
            elif self._digest(path) == shipped:
                files.remove(path)
            elif (
                installed.name in self._members
                and not path.name.endswith((*_CODE, "manifest.json"))
                and self._digest(installed / inner) == shipped
            ):
                # Without a sandbox, it would have written to the installed file.
                with files.open(path) as file:
                    write_file(self._config_dir / installed / inner, file.read())
                files.remove(path)

    def _digest(self, path: PurePath) -> str | None:
        with suppress(OSError), self._files.open(path) as file:
            return sha256(file.read()).hexdigest()
        return None
