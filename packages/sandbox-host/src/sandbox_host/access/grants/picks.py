"""What a user picks in an integration's forms, which grants it for reading.

That is an entity, a device or an area in a selector, or a file's name in a text field.

The child writes the forms, so it could fill in a choice itself. The frontend may also
carry a value from one form to the next. So a field counts only if no form of the flow
had another field of its name, and a value only if no form had it.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from homeassistant.helpers.json import json_bytes
from homeassistant.util.json import json_loads

from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.tables.signals import signal_domain

from ...model.limits import MAX_FORM_WORDS

# What each selector's values are prefixed with in a scope.
_PREFIXES = {"area": "area:", "device": "device:", "entity": ""}
_TEXT = "text:"

type _Path = tuple[str, ...]


class Pick(NamedTuple):
    """A value that was submitted to a form."""

    value: str
    """Not checked. That of a selector is as a scope has it."""
    is_users: bool
    """Whether the user chose it, and not the form."""


def kinds_given_by(value: str) -> tuple[Kind, ...]:
    """Return what a pick grants. An emitter or a receiver is picked to be used."""
    return (Kind.READ, Kind.CONTROL) if signal_domain(value) else (Kind.READ,)


class SelectorReader:
    """Follows the forms of one flow."""

    def __init__(self) -> None:
        """Start before the first form."""
        self._current: set[_Path] = set()
        # A field that is anything else, or has been, has no prefix.
        self._prefixes: dict[_Path, str | None] = {}
        self._supplied: set[str] = set()
        self._is_full = False

    def show(self, form: Any) -> None:
        """Note the serialised form that the flow now shows, or that it shows none."""
        self._current = set()
        if self._is_full or form is None:
            return
        # The frontend gets it as JSON, in which a path or an enum is text too.
        self._read(json_loads(json_bytes(form)), ())
        if len(self._supplied) + len(self._prefixes) > MAX_FORM_WORDS:
            self._current, self._prefixes, self._supplied = set(), {}, set()
            self._is_full = True

    def picks(self, user_input: Any) -> Iterator[Pick]:
        """Yield what is submitted to the selectors of the current form."""
        for prefix, value in self._submitted(user_input):
            # Nothing else that a scope can say may pass for an entity id.
            if prefix != _TEXT and not {*value} & {"*", ":"}:
                yield Pick(prefix + value, value not in self._supplied)

    def texts(self, user_input: Any) -> Iterator[Pick]:
        """Yield what is submitted to the text fields of the current form."""
        for prefix, value in self._submitted(user_input):
            if prefix == _TEXT:
                yield Pick(value, value not in self._supplied)

    def _submitted(self, user_input: Any) -> Iterator[tuple[str, str]]:
        for path in sorted(self._current):
            if (prefix := self._prefixes[path]) is None:
                continue
            given = user_input
            for name in path:
                given = given.get(name) if isinstance(given, Mapping) else None
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, str) and value:
                    yield prefix, value

    def _read(self, fields: Any, above: _Path) -> None:
        for field in fields if isinstance(fields, list) else [fields]:
            if not isinstance(field, dict):
                self._supplied.update(words_in(field))
                continue
            path, prefix = (*above, str(field.get("name"))), _prefix(field)
            is_alone = path not in self._current
            if not is_alone or self._prefixes.setdefault(path, prefix) != prefix:
                self._prefixes[path] = None
            self._current.add(path)
            for key, part in field.items():
                if key == "schema":
                    is_section = (
                        field.get("type") == "expandable" and "flatten" not in field
                    )
                    self._read(part, path if is_section else above)
                elif key not in ("name", "selector"):
                    self._supplied.update(words_in(part))


def _prefix(field: dict[str, Any]) -> str | None:
    if (selector := field.get("selector")) is None:
        return _TEXT if field.get("type") == "string" else None
    if "type" in field or not isinstance(selector, dict) or len(selector) != 1:
        return None
    [kind] = selector
    return _TEXT if kind in ("template", "text") else _PREFIXES.get(kind)


def words_in(value: Any) -> Iterator[str]:
    """Yield all the text in a JSON value."""
    if isinstance(value, Mapping):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for each in value:
            yield from words_in(each)
    elif value is not None:
        yield str(value)
