"""Icons and translations. Home Assistant loads all integrations' in one go."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from string import Formatter
from typing import Any

from homeassistant.helpers.json import json_bytes
from homeassistant.util.json import json_loads_object

from ...model import limits

type Refuse = Callable[[PurePath, str], None]
"""Notes that a part of a file is left out, and why."""


def load_object(content: bytes) -> dict[str, Any]:
    """Return a JSON object of bounded depth and size, or raise ValueError."""
    try:
        data = json_loads_object(content)
    except ValueError as err:
        raise ValueError("it is not a JSON object") from err
    room = limits.MAX_DATA_FILE_BYTES
    todo: list[tuple[Any, int, int]] = [(data, 1, 0)]
    while todo:
        value, depth, prefix = todo.pop()
        if depth > limits.MAX_DATA_DEPTH:
            raise ValueError(f"it is nested over {limits.MAX_DATA_DEPTH} deep")
        # Translations are flattened, which repeats a key for all that is below it.
        if (room := room - prefix) < 0:
            raise ValueError(f"it expands to over {limits.MAX_DATA_FILE_BYTES} bytes")
        if isinstance(value, dict):
            todo += ((v, depth + 1, prefix + len(k) + 1) for k, v in value.items())
        elif isinstance(value, list):
            todo += ((each, depth + 1, 1) for each in value)
    return data


def check_icons(content: bytes) -> bytes:
    """Return the file, or raise ValueError."""
    if not isinstance(load_object(content).get("services", {}), dict):
        raise ValueError("its services are not an object")
    return content


class Translations:
    """Leaves out the texts that would fail the translations of the whole home."""

    def __init__(self, refuse: Refuse) -> None:
        """Start with no language seen. English must come first."""
        self._refuse = refuse
        self._odd_in_english: set[str] = set()

    def check_of(self, path: PurePath) -> Callable[[bytes], bytes]:
        """Return the check for one language's file."""
        return partial(self._check, path)

    def _check(self, path: PurePath, content: bytes) -> bytes:
        texts = load_object(content)
        if (usable := self._usable(texts, "", path.stem == "en")) == texts:
            return content
        self._refuse(path, "only its values that are no usable text")
        return json_bytes(usable)

    def _usable(
        self, texts: dict[str, Any], prefix: str, is_english: bool
    ) -> dict[str, Any]:
        usable: dict[str, Any] = {}
        for key, text in texts.items():
            if isinstance(text, dict):
                usable[key] = self._usable(text, f"{prefix}{key}.", is_english)
            elif isinstance(text, str):
                if is_english and not _is_format(text):
                    self._odd_in_english.add(prefix + key)
                # Home Assistant would raise on comparing the two's placeholders.
                if prefix + key not in self._odd_in_english or not _is_format(text):
                    usable[key] = text
        return usable


def _is_format(text: str) -> bool:
    try:
        list(Formatter().parse(text))
    except ValueError:
        return False
    return True
