"""Notices which config files an integration looks for.

Main knows whether it has such a file, and offers the user to grant a copy.
"""

from functools import partial
import os
from pathlib import PurePath
import sys
from typing import Any

from sandbox_protocol.tables.grants import ALL_YAML, Kind

from .base import Feature

_SEARCHES = ("os.listdir", "os.scandir")
_EVENTS = frozenset({"open", *_SEARCHES})


class ConfigFileWatcher(Feature):
    """Watches the paths that are made, opened or listed in the private folder."""

    def register(self) -> None:
        """Watch `hass.config.path`, and Python's own audit events."""
        config = self.hass.config
        self._root = config.config_dir
        vars(config)["path"] = partial(self._path, config.path)

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS:
                self._on_access(event, arguments)

        sys.addaudithook(audit)

    def _path(self, make_path: Any, *parts: str) -> Any:
        # Many an integration tests for a file, or has the executor open it.
        self._on_sought(path := make_path(*parts))
        return path

    def _on_access(self, event: str, arguments: tuple[Any, ...]) -> None:
        if isinstance(path := arguments[0], PurePath):
            path = str(path)
        if not isinstance(path, str):
            return
        if event in _SEARCHES:
            if path.rstrip("/") == self._root:
                self._ask(ALL_YAML)
        elif arguments[2] & os.O_ACCMODE == os.O_RDONLY:
            self._on_sought(path)

    def _on_sought(self, path: str) -> None:
        if path.startswith(f"{self._root}/") and not os.path.lexists(path):
            self._ask(os.path.relpath(path, self._root))

    def _ask(self, value: str) -> None:
        self.features.grants.ask(self.features.gaps.culprit(), Kind.FILES, value)
