"""Values that name files in the config folder: a file, a folder or a glob.

A folder stands for all below it. Some names are never given, and some only to a value
that spells them, so that a wide grant sweeps in nothing that a user would not expect.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from pathlib import PurePath
import re
from typing import Self

from homeassistant.core import HomeAssistant
from homeassistant.helpers.storage import STORAGE_DIR

from ...model.const import PRIVATE_FOLDER
from .rule import Rule

_ANY_DEPTH = "**"


def _any_of(*patterns: str) -> re.Pattern[str]:
    # The file system may not tell capitals apart.
    return re.compile("|".join(map(translate, patterns)), re.IGNORECASE)


# These hold credentials, or another sandbox's data. So do old copies of them, which
# may lie in any folder.
_NEVER = _any_of(
    *("*secrets*.y*ml*", "*core.config_entries*", "auth_provider.*", "auth_module.*"),
    *(".cloud", ".git", ".ha_restore*", ".ssh", "home-assistant_v2.db*"),
)
NEVER_AT_TOP = (".cache", "backups", "tmp_backups", PRIVATE_FOLDER)
_NEVER_AT_TOP = _any_of(*NEVER_AT_TOP)
_NEVER_IN_STORAGE = _any_of(
    *("auth*", "*[._]auth", "*[._]auth.*", "almond*", "application_credentials*"),
    *("backup", "backup.*", "cloud", "cloud.*", "mobile_app*", "sandbox", "sandbox.*"),
)

# Hidden files, code, and what is likely to hold a key or a record of the whole home.
_ONLY_IF_SPELLED = _any_of(
    *(".*", "custom_components", "deps", "ssl", "*secret*", "*credential*", "*token*"),
    *("*password*", "id_[der]*sa*", "id_ed25519*", "*service?account*", "*adbkey*"),
    *("*.jks", "*.key", "*.p12", "*.pem", "*.pfx", "*.db", "*.db-*", "*.sqlite*"),
    *("*.log", "*.log.*", "*.gz", "*.tar", "*.tgz", "*.zip"),
)
# Any other store may have an integration's tokens, and is given only by its full name.
_HARMLESS_STORES = _any_of(
    *("core.*_registry", "counter", "energy", "input_*", "lovelace*", "person"),
    *("schedule", "timer", "zone"),
)


def is_pattern(value: str) -> bool:
    """Return whether a value has a wildcard."""
    return any(each in value for each in "*?[")


def _is_never_given(folder: PurePath, name: str) -> bool:
    return bool(
        _NEVER.match(name)
        or (not folder.parts and _NEVER_AT_TOP.match(name))
        or (_is_storage(folder) and _NEVER_IN_STORAGE.match(name))
    )


def _is_storage(folder: PurePath) -> bool:
    return folder.name.lower().startswith(STORAGE_DIR)


def _fits(part: str, folder: PurePath, name: str) -> bool:
    """Return whether one part of a value stands for a name in a folder."""
    if part == name:
        return True
    if not fnmatchcase(name, part):
        return False
    if _is_storage(folder):
        return bool(_HARMLESS_STORES.match(name))
    return bool(not _ONLY_IF_SPELLED.match(name) or _ONLY_IF_SPELLED.match(part))


@dataclass(frozen=True, slots=True)
class Selection:
    """What some values select at one path, and below it."""

    path: PurePath
    _rests: frozenset[tuple[str, ...]]
    """The parts of each value that are still to be matched."""

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        """Return the selection at the config folder."""
        return cls(PurePath(), frozenset(PurePath(each).parts for each in values))

    def __bool__(self) -> bool:
        return bool(self._rests)

    @property
    def is_whole(self) -> bool:
        """Return whether a file at this path is selected."""
        return () in self._rests

    def __truediv__(self, name: str) -> Selection:
        folder, rests = self.path, set[tuple[str, ...]]()
        for each in () if _is_never_given(folder, name) else self._rests:
            rest = each
            if rest[:1] in ((), (_ANY_DEPTH,)):
                rest = rest[1:]
                if _fits("*", folder, name):
                    rests.add(each if rest else ())
            if rest and _fits(rest[0], folder, name):
                rests.add(rest[1:])
        return Selection(folder / name, frozenset(rests))


def selects(values: Iterable[str], path: str) -> bool:
    """Return whether any of the values stands for the file at a path."""
    selection = Selection.of(values)
    for name in PurePath(path).parts:
        selection /= name
    return selection.is_whole


def file_named(config_dir: PurePath, text: str) -> PurePath | None:
    """Return the file that a user's text would name, if naming it can grant it."""
    path = config_dir / text.strip()
    if not path.is_relative_to(config_dir):
        return None
    name = path.relative_to(config_dir)
    if (
        not name.parts
        or ".." in name.parts
        or any(map(_is_storage, name.parents))
        or any(
            _is_never_given(each.parent, each.name) for each in (name, *name.parents)
        )
    ):
        return None
    return name


def files_named(config_dir: PurePath, texts: Iterable[str]) -> Iterator[PurePath]:
    """Like `file_named`, for each text. A key comes with its public half."""
    for text in texts:
        if name := file_named(config_dir, text):
            yield name
            yield name.with_name(f"{name.name}.pub")


def _check(value: str) -> str:
    path = PurePath(value)
    if path.is_absolute() or not path.parts or ".." in path.parts:
        raise ValueError(
            "give a path within the config folder, such as packages or **/*.yaml"
        )
    folder = PurePath()
    for name in path.parts:
        if _is_never_given(folder, name):
            raise ValueError(f"a sandbox is never given {folder / name}")
        if not name == folder.name == _ANY_DEPTH:
            folder /= name
    return str(folder)


def _covers(hass: HomeAssistant, granted: Collection[str], wanted: str) -> bool:
    return wanted in granted or selects(granted, wanted)


RULE = Rule(check=_check, covers=_covers)
