"""Whose a file is by its name, and where each side keeps it.

Paths are relative to the config folder. A file's *name* is the path that its
integration knows it by, which is also where it lies on main.
"""

from collections.abc import Container
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
import re
from typing import Final

import homeassistant

from ..util.disk import listing
from .const import MAIN, PRIVATE_FOLDER, STORES_FOLDER

STORAGE: Final = PurePath(".storage")
BESIDE_CODE: Final = PurePath("custom_components")
"""In a sandbox, it has what each integration has written beside its code."""
BUILT_IN_FOLDER: Final = Path(homeassistant.__file__).with_name("components")

# What core keeps under names that an integration's domain could match.
_CORE = (
    *(".cache", ".cloud", ".ha_*", ".storage", ".uuid", "automations.yaml", "backups"),
    *("blueprints", "configuration.yaml", "custom_components", "custom_sentences"),
    *("custom_templates", "deps", "home-assistant*", "image", "ip_bans.yaml"),
    *("known_devices.yaml", "light_profiles.csv", "media", "python_scripts"),
    *("safe-mode", "sandbox", "scenes.yaml", "scripts.yaml", "secrets.yaml", "themes"),
    *("tmp_backups", "tts", "ui-lovelace.yaml", "www", ".sandbox-*"),
)
_CORE_STORAGE = (
    *("alexa_auth", "almond", "auth", "auth.*", "auth_module.*", "auth_provider.*"),
    *("core.*", "frontend_panels", "frontend_theme", "lovelace_dashboards"),
    *("lovelace_resources", "sandbox", "sandbox.*"),
)
# Where built-in integrations keep their data, under names that are not theirs. Other
# names that begin with a dot are no integration's, or one could call itself `ssh`.
_HIDDEN = {
    ".ios.conf": "ios",
    ".ps4-games.*.json": "ps4",
    ".shopping_list.json": "shopping_list",
    "tesla_powerwall.key": "teslemetry",
    "tesla_vehicle.key": "teslemetry",
}


def store_path(group: str, name: PurePath) -> PurePath:
    """Return where a side keeps a store."""
    if group == MAIN:
        return name
    return PurePath(STORES_FOLDER, group, name.relative_to(STORAGE))


def file_path(group: str, name: PurePath) -> PurePath:
    """Return where a side keeps a file that is no store."""
    return name if group == MAIN else PurePath(PRIVATE_FOLDER, group, name)


def stores_in(config_dir: Path, group: str) -> dict[PurePath, PurePath]:
    """Return where each store at the top of a side's `.storage` lies, by name."""
    folder = store_path(group, STORAGE)
    return {STORAGE / each: folder / each for each in listing(config_dir / folder)}


def data_in(config_dir: Path, group: str) -> dict[PurePath, PurePath]:
    """Likewise, with the files at the top of its config folder and its `.storage`."""
    files = {
        top / each: file_path(group, top / each)
        for top in (PurePath(), STORAGE)
        if not (config_dir / file_path(group, top)).is_symlink() or group == MAIN
        for each in listing(config_dir / file_path(group, top))
    }
    return files | stores_in(config_dir, group)


def installed_custom(config_dir: Path) -> set[str]:
    """Return the custom integrations that have a folder."""
    manifests = config_dir.glob("custom_components/*/manifest.json")
    return {each.parent.name for each in manifests}


def installed(config_dir: Path) -> set[str]:
    """Return every integration that has a folder."""
    built_in = (each for each in listing(BUILT_IN_FOLDER) if each[0] != "_")
    return installed_custom(config_dir).union(built_in)


def with_hidden_data(config_dir: Path) -> set[str]:
    """Return the integrations that have left a hidden file of theirs on main."""
    return {
        domain
        for pattern, domain in _HIDDEN.items()
        if not all(each.is_symlink() for each in config_dir.glob(pattern))
    }


def is_cores(name: PurePath) -> bool:
    """Return whether a name is one of Home Assistant's own."""
    patterns = _CORE_STORAGE if STORAGE in name.parents else _CORE
    return any(fnmatchcase(_top(name).casefold(), each) for each in patterns)


def is_named_after(name: PurePath, domain: str) -> bool:
    """Return whether a name is the domain, alone or before `.`, `_` or `-`."""
    return domain in _prefixes(_top(name))


def owner(name: PurePath, domains: Container[str]) -> str | None:
    """Return the longest of these domains that a name is named after."""
    fits = (each for each in _prefixes(_top(name)) if each in domains)
    return max(fits, key=len, default=None)


def _top(name: PurePath) -> str:
    """Return the part of a name that lies in the config folder or in `.storage`."""
    return name.parts[1 if STORAGE in name.parents else 0]


def _prefixes(text: str) -> list[str]:
    if hidden := [v for k, v in _HIDDEN.items() if fnmatchcase(text, k)]:
        return hidden
    return [text[: each.start()] for each in re.finditer(r"[._-]|\Z", text)]
