"""Whose a file is. Nothing records that, so it goes by the name.

A child can give its files any name. So the same claims hold in both directions:
what could not be taken from main cannot be brought to main either.
"""

from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
import os
from pathlib import Path, PurePath
import re
from typing import Any

from homeassistant.config import YAML_CONFIG_FILE
from homeassistant.util.yaml import SECRET_YAML
import yaml  # type: ignore[import-untyped, unused-ignore]

from ..errors import PlacementError
from ..placement import Placer
from ..placement.rules import is_runtime
from ..placement.store import load_entries
from .files import STORAGE, is_shared

# What core keeps under names that an integration's domain could match.
_CORE = (
    *(".cache", ".cloud", ".ha_*", ".storage", ".uuid", "automations.yaml", "backups"),
    *("blueprints", "configuration.yaml", "custom_components", "custom_sentences"),
    *("custom_templates", "deps", "home-assistant*", "image", "ip_bans.yaml"),
    *("known_devices.yaml", "light_profiles.csv", "media", "python_scripts"),
    *("safe-mode", "sandbox", "scenes.yaml", "scripts.yaml", "secrets.yaml", "themes"),
    *("tmp_backups", "tts", "ui-lovelace.yaml", "www"),
)
_CORE_STORAGE = (
    *("alexa_auth", "almond", "auth", "auth.*", "auth_module.*", "auth_provider.*"),
    *("core.*", "frontend_panels", "frontend_theme", "lovelace_dashboards"),
    *("lovelace_resources", "sandbox", "sandbox.*"),
)


class Claims:
    """Who has a claim to which names in one config folder."""

    def __init__(self, placer: Placer, named: Mapping[str, Collection[str]]) -> None:
        """Take the files that the user has named as each integration's."""
        self._placer = placer
        self._config_dir = placer.config_dir
        self._named = named
        self._domains = {*placer.domains, *placer.placed}

    def owner(self, name: PurePath) -> str | None:
        """Return the installed integration with the longest domain that fits."""
        fits = (each for each in _prefixes(_top(name)) if each in self._domains)
        return max(fits, key=len, default=None)

    def is_named_after(self, name: PurePath, domain: str) -> bool:
        """Return whether a name is the domain, alone or before `.`, `_` or `-`."""
        return domain in _prefixes(_top(name))

    def objection(self, name: PurePath, domain: str, is_named: bool) -> str | None:
        """Return who else has a claim to a name, in words."""
        patterns = _CORE_STORAGE if STORAGE in name.parents else _CORE
        if any(fnmatchcase(_top(name).casefold(), each) for each in patterns):
            return "it is Home Assistant's own"
        for other, names in self._named.items():
            if other != domain and any(map(name.is_relative_to, names)):
                return f"it belongs to {other}"
        owner = self.owner(name)
        if owner and owner != domain and (not is_named or self._is_in_use(owner)):
            return f"it belongs to {owner}"
        return None

    def is_included(self, name: PurePath) -> bool:
        """Return whether main's YAML reads that name, whether or not it exists."""
        return any(map(self._real(name).is_relative_to, self._included))

    def is_pinned(self, path: PurePath) -> bool:
        """Return whether an entry knows a file by its full path."""
        return any(map(self._real(path).is_relative_to, self._in_entries))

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
        paths = (
            self._real(text)
            for text in _strings(load_entries(self._config_dir))
            if text.startswith("/") and text.isprintable()
        )
        return {
            path
            for path in paths
            if path.is_relative_to(home) and not is_shared(path.relative_to(home))
        }

    @cached_property
    def _included(self) -> set[Path]:
        found: set[Path] = set()
        todo = [self._config_dir / YAML_CONFIG_FILE]
        while todo:
            path = todo.pop()
            if (real := self._real(path)) in found:
                continue
            if path.is_dir():
                todo += path.rglob("*.yaml")
            elif path.is_file():
                todo += _includes(path, self._config_dir)
            found.add(real)
        found |= {folder / SECRET_YAML for each in found for folder in each.parents}
        return found


def _top(name: PurePath) -> str:
    """Return the part of a name that lies in the config folder or in `.storage`."""
    return name.parts[1 if STORAGE in name.parents else 0]


def _prefixes(text: str) -> list[str]:
    return [text[: each.start()] for each in re.finditer(r"[._-]|\Z", text)]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _includes(path: Path, config_dir: Path) -> Iterator[Path]:
    """Give what a YAML file includes, and the dashboards that it names."""
    previous = None
    try:
        for event in yaml.parse(path.read_bytes(), yaml.SafeLoader):
            if not isinstance(event, yaml.ScalarEvent):
                continue
            if (event.tag or "").startswith("!include"):
                yield path.parent / event.value
            elif previous == "filename" and event.value.endswith(".yaml"):
                yield config_dir / event.value
            previous = event.value
    except yaml.YAMLError as err:
        raise PlacementError(
            f"{path} is not valid YAML, so there is no telling which files it"
            " includes. Mend it first"
        ) from err
