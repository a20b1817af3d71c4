"""Tells the addresses that a user gives in a flow from those that its forms fill in.

The child writes the forms. So, as with picks, a host or a port is the user's only if no
form had it before they submitted it. A user who gives one of the two confirms the
other, if the form shows it plainly.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import chain
import re
from typing import Any

from homeassistant.helpers.json import json_bytes
from homeassistant.util.json import json_loads

from ...model.limits import MAX_FORM_WORDS, MAX_URL_CHARS
from ..grants.picks import words_in
from .fields import Field, Path, fields_in, mentions_in
from .landmarks import is_terminal
from .targets import Location, Target, port_of

# Any other key, type or selector may keep the frontend from showing the value.
_PLAIN_KEYS = frozenset(
    {
        *("name", "type", "selector", "required", "optional", "default", "description"),
        *("options", "valueMin", "valueMax", "lengthMin", "lengthMax", "allow_none"),
    }
)
_PLAIN_TYPES = ("float", "integer", "number", "select", "string", "text", "url")
_MASKED = re.compile(r"password|secret|token")


class _Origin(IntEnum):
    HIDDEN = 0
    SHOWN = 1
    TYPED = 2


class AddressReader:
    """Follows the forms of one flow."""

    def __init__(self) -> None:
        """Start before the first form."""
        self.targets: set[Target] = set()
        """What the user has given so far."""
        self.hosts: set[str] = set()
        """The hosts that they have typed, or submitted in plain sight."""
        self._defaults: dict[Path, Any] = {}
        self._hidden: set[Path] = set()
        self._supplied: set[str | int] = set()
        self._typed: set[str | int] = set()
        self._answers: list[list[tuple[Field, _Origin]]] = []
        self._is_seen = self._is_retry = self._is_full = False

    def show(self, form: Any, *, is_seen: bool = True, is_retry: bool = False) -> None:
        """Note the serialised form that the flow now shows, or that it shows none.

        `is_seen` says that it goes to a user, and `is_retry` that it has errors.
        """
        self._defaults, self._is_seen = {}, is_seen
        self._is_retry |= is_retry
        if self._is_full or form is None:
            return
        self._read(json_loads(json_bytes(form)), (), is_hidden=False)
        size = len(self._supplied) + len(self._hidden) + len(self._defaults)
        if size > MAX_FORM_WORDS:
            self._defaults, self._hidden, self._supplied = {}, set(), set()
            self._is_full = True

    def submit(self, user_input: Any, implied: Collection[str] = ()) -> None:
        """Take a user's answers to the current form, and the hosts of a lone port."""
        if self._is_retry:
            # A mistyped address is not kept.
            del self._answers[-1:]
        self._is_retry = False
        self._answers.append(list(self._judge(user_input, str(len(self._answers)))))
        answers = [each for step in self._answers for each in step]
        origins = {field.path: origin for field, origin in answers}
        self.targets, self.hosts = set(), set()
        for target, fields in mentions_in((field for field, _ in answers), implied):
            found = [origins[each.path] for each in fields]
            if found[0] is not _Origin.HIDDEN:
                self.hosts.add(target.host)
            if target.port is None or _Origin.HIDDEN in found:
                continue
            is_all_typed = {target.host, target.port} <= self._typed
            if _Origin.TYPED in found and (is_all_typed or not is_terminal(target)):
                self.targets.add(target)

    def _judge(self, user_input: Any, step: str) -> Iterator[tuple[Field, _Origin]]:
        # A client of the API may leave a default out, or give what no form has asked.
        defaults = (fields_in(value, path) for path, value in self._defaults.items())
        given = {each.path: each for each in chain(*defaults, fields_in(user_input))}
        for path, field in () if self._is_full else given.items():
            if not (field.location or field.port):
                continue
            name = path[:-1] if isinstance(path[-1], int) else path
            is_shown = (
                self._is_seen and name in self._defaults and name not in self._hidden
            )
            parts = _parts(field.value)
            self._typed |= parts - self._supplied
            origin = _Origin.SHOWN if is_shown else _Origin.HIDDEN
            if parts <= self._typed or (is_shown and parts & self._typed):
                origin = _Origin.TYPED
            yield Field((step, *path), field.value), origin

    def _read(self, fields: Any, above: Path, *, is_hidden: bool) -> None:
        for field in fields if isinstance(fields, list) else [fields]:
            if not isinstance(field, dict):
                continue
            path = (*above, str(field.get("name")))
            # The frontend may start a field at a selector's first option or minimum.
            for word in words_in([v for k, v in field.items() if k != "schema"]):
                self._supplied |= _parts(word)
            if "schema" in field:
                is_section = field.get("type") == "expandable"
                self._read(
                    field["schema"],
                    path if is_section and "flatten" not in field else above,
                    is_hidden=is_hidden or field.get("expanded") is not True,
                )
                continue
            if is_hidden or path in self._defaults or not _is_plain(field):
                self._hidden.add(path)
            self._defaults[path] = field.get("default")


def _is_plain(field: dict[str, Any]) -> bool:
    """Return whether the frontend shows a field's value as it is."""
    kinds = [field["type"]] if "type" in field else []
    if isinstance(selector := field.get("selector"), dict):
        for kind, config in selector.items():
            kinds += [
                kind,
                config.get("type", kind) if isinstance(config, dict) else kind,
            ]
    return (
        field.keys() <= _PLAIN_KEYS
        and not _MASKED.search(str(field.get("name")))
        and bool(kinds)
        and all(each in _PLAIN_TYPES for each in kinds)
    )


def _parts(value: Any) -> set[str | int]:
    """Return the host and the port that a value could be taken for."""
    with suppress(ValueError):
        return {port_of(value)}
    with suppress(ValueError):
        found = Location.parse(str(value)[:MAX_URL_CHARS])
        return {found.host, found.port} if found.port else {found.host}
    return set()
