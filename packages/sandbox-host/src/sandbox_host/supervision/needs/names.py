"""Finds what may be an entity, a device or an action in an integration's data."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePath
import re
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import CONF_LLM_HASS_API
from homeassistant.helpers.template import is_template_string
from homeassistant.util.json import json_loads

from ...access.grants.calls import TARGET_FIELDS
from ...model.const import MAIN
from ...model.file_names import STORAGE, is_cores, owner, stores_in
from ...model.limits import (
    MAX_NAMES,
    MAX_NAMING_STORE_BYTES,
    MAX_NAMING_STORES,
    MAX_STORE_KEY_BYTES,
)
from ...placement.placer import Placer
from ...util.strings import strings_in

# An entity id or an action, or else the id of a row or of a device.
_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}\.[a-z0-9_]{1,190}|[0-9a-f]{32}")
_IN_TEMPLATE = re.compile(r"(?:\bstates\.|['\"])([a-z_]{1,64}\.[a-z0-9_]{1,190})")
_SEPARATORS = re.compile(r"[,;/\n]")
_SLUG = re.compile(r"[a-z0-9_]{1,190}")

_ACTION_FIELDS = ("action", "perform_action", "service")
_TARGET_HOLDERS = ("data", "service_data", "target")
_CONDITIONS = ("condition", "conditions")
_PROSE = ("message", "title")


@dataclass(slots=True)
class Names:
    """What some data names. None of it need exist."""

    words: set[str] = field(default_factory=set)
    looked_at: set[str] = field(default_factory=set)
    """Those in templates and conditions, which act on nothing."""
    actions: set[str] = field(default_factory=set)
    """Those in a field that holds an action."""
    targets: set[tuple[str, str, str]] = field(default_factory=set)
    """An action, and a field and an id of its target."""
    apis: set[str] = field(default_factory=set)
    """The APIs that the user has chosen for a language model."""

    def parts(self) -> tuple[set[Any], ...]:
        """Return each of the sets."""
        return self.words, self.looked_at, self.actions, self.targets, self.apis

    @classmethod
    def of_all(cls, several: Iterable[Names]) -> Names:
        """Return what any of these has, up to the limit."""
        names = cls()
        for each in several:
            for ours, theirs in zip(names.parts(), each.parts(), strict=True):
                ours.update(islice(theirs, MAX_NAMES - len(ours)))
        return names

    @classmethod
    def of(cls, data: object) -> Names:
        """Return what nested data names, in its keys and its values."""
        names = cls()
        todo = [("", data, names.words)]
        while todo:
            key, value, found = todo.pop()
            found = names.looked_at if key in _CONDITIONS else found
            if isinstance(value, str):
                names._read(key, value, found)
            elif isinstance(value, Mapping):
                names.targets.update(_targets(value))
                for name, each in value.items():
                    todo += (("", name, found), (str(name).lower(), each, found))
            elif isinstance(value, list | tuple):
                todo += ((key, each, found) for each in value)
        return cls.of_all([names])

    def _read(self, key: str, text: str, found: set[str]) -> None:
        if key == CONF_LLM_HASS_API:
            self.apis.add(text[:255])
        elif is_template_string(text):
            self.looked_at.update(_IN_TEMPLATE.findall(text))
        elif key not in _PROSE and "://" not in text:
            for word in map(str.strip, _SEPARATORS.split(text.lower())):
                if _NAME.fullmatch(word):
                    (self.actions if key in _ACTION_FIELDS else found).add(word)
                elif "notif" in key and _SLUG.fullmatch(word):
                    self.actions.add(f"notify.{word}")


def _targets(call: Mapping[Any, Any]) -> Iterator[tuple[str, str, str]]:
    """Yield the targets of a mapping that is a step of a script, or like one."""
    for action in (call.get(each) for each in _ACTION_FIELDS):
        if isinstance(action, str) and _NAME.fullmatch(action):
            yield from (
                (action, name, each[:255])
                for holder in (call, *map(call.get, _TARGET_HOLDERS))
                if isinstance(holder, Mapping)
                for name in TARGET_FIELDS
                for each in strings_in(holder.get(name))
            )


def chosen_in(entries: Iterable[ConfigEntry]) -> list[Mapping[str, Any]]:
    """Return the data and the options of entries, and the data of their subentries."""
    return [
        part
        for each in entries
        for part in (
            each.data,
            each.options,
            *(e.data for e in each.subentries.values()),
        )
    ]


def names_in_store(content: bytes) -> Names:
    """Return what a store names. One that is damaged names nothing."""
    try:
        stored = json_loads(content)
        return Names.of(stored.get("data") if isinstance(stored, dict) else None)
    except RecursionError, ValueError:
        return Names()


def is_store_of(placer: Placer, domain: str, group: str, key: str) -> bool:
    """Return whether a store on one side is an integration's own configuration."""
    if len(key) > MAX_STORE_KEY_BYTES:
        return False
    if (name := STORAGE / key) == STORAGE or is_cores(name) or ".corrupt." in key:
        return False
    if group == MAIN:
        return owner(name, {*placer.domains, domain}) == domain
    members = {*placer.groups().get(group, ()), domain}
    return len(members) == 1 or owner(name, members) == domain


def names_in_stores(placer: Placer, domain: str, group: str) -> dict[str, Names]:
    """Return what each of an integration's stores names, by key. This blocks."""
    found = {}
    for key, path in islice(_stores(placer, domain, group), MAX_NAMING_STORES):
        try:
            if path.stat().st_size <= MAX_NAMING_STORE_BYTES:
                found[key] = names_in_store(path.read_bytes())
        except OSError:
            continue
    return found


def _stores(placer: Placer, domain: str, group: str) -> Iterator[tuple[str, Path]]:
    for name, place in stores_in(placer.config_dir, group).items():
        if is_store_of(placer, domain, group, name.name):
            top = placer.config_dir / place
            for path in filter(Path.is_file, (top, *top.rglob("*"))):
                yield str(PurePath(name.name, path.relative_to(top))), path
