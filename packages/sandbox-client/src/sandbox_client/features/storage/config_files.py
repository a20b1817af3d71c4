"""Notices which of the user's files an integration looks for.

Main knows whether it has such a file. It offers the user to grant a copy, or else names
the file in a repair issue.
"""

from contextlib import suppress
from functools import partial
import glob
import inspect
import os
from pathlib import Path
import posix
import re
import sys
from types import FrameType
from typing import Any

from homeassistant.helpers.storage import STORAGE_DIR

from sandbox_protocol.messages.storage.files_pb2 import HasCopies, LacksPath
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import ALL_YAML, USERS_FOLDERS, Kind
from sandbox_protocol.text import one_line

from ..base import Feature
from ..lifecycle.core import CoreFollower
from ..lifecycle.grants import GrantAsker
from ..reporting.gaps import GapReporter, serving
from ..shared_home.loops import Clue, Wanted, wanted_by
from . import full_paths
from .full_paths import text_of

# These modules get at a file only for their caller.
_GO_BETWEENS = (
    *("sandbox_client.features.storage.", "genericpath", "pathlib", "posixpath"),
    "homeassistant.util.loop",
)
_EXECUTOR = "concurrent.futures.thread"
# How this module opens a file to see if it can, which no other caller has reason to.
_TRYING = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY | os.O_CLOEXEC
# This only keeps a loop over names from growing a set.
_MAX_REPORTED = 1000
_PATTERNS = {"endswith": "*{}", "has": "*{}*", "is": "{}", "startswith": "{}*"}


class ConfigFileWatcher(Feature):
    """Watches the paths that are made, tested, opened or searched."""

    gaps = needs(GapReporter)
    grants = needs(GrantAsker)
    # It wraps the `hass.config.path` that this one may replace.
    core = needs(CoreFollower)

    def register(self) -> None:
        """Watch `hass.config.path`, and Python's own functions and audit events."""
        self.channel.on_push(HasCopies, lambda _: self._lead_to_copies())
        self._may_lead = self.context.owns_process
        if not self.context.owns_process:
            return
        config = self.hass.config
        self._root = config.config_dir
        self._mains = self.context.start.mains_config_dir or self._root
        self._reported: set[tuple[str, str]] = set()
        # A move may have brought files that the user knows by their old paths.
        with suppress(OSError):
            if {*posix.listdir(self._root)} - {STORAGE_DIR}:
                self._lead_to_copies()
        vars(config)["path"] = partial(self._path, config.path)
        full_paths.retry(full_paths.TESTS, self._on_missed)
        full_paths.watch_links(self._on_link_refused)
        handlers: dict[str, Any] = {
            "glob.glob/2": lambda name, _, root, __: self._on_search(root, name),
            "open": self._on_open,
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
            "os.walk": lambda top, *_: self._on_search(top, "*"),
            "pathlib.Path.glob": self._on_search,
        }

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                handlers[event](*arguments)

        sys.addaudithook(audit)

    def _lead_to_copies(self) -> None:
        if self._may_lead:
            self._may_lead = False
            full_paths.lead_to_copies(self._mains, self._root, self._copy_of)

    def _name_of(self, path: str) -> str | None:
        """Return a path as main knows it, if it is among the user's files."""
        if not path.startswith("/"):
            return None
        for folder in (self._root, self._mains):
            if f"{path}/".startswith(f"{folder}/"):
                name = os.path.relpath(path, folder)
                return None if name.startswith("..") else name
        folders = (*USERS_FOLDERS, *self.hass.config.allowlist_external_dirs)
        return path if f"{path}/".startswith(tuple(f"{e}/" for e in folders)) else None

    def _copy_of(self, path: str) -> str | None:
        if path.startswith(f"{self._mains}/") and not path.startswith(f"{self._root}/"):
            copy = self._root + path.removeprefix(self._mains)
            return copy if _exists(copy) else None
        return None

    def _path(self, make_path: Any, *parts: str) -> Any:
        # Many an integration hands the path to a library, or to another program.
        path = make_path(*parts)
        if path.startswith(f"{self._root}/") and not _exists(path):
            self._ask(self.gaps.culprit(), self._name_of(path))
        www = f"{self._root}/www"
        if f"{path}/".startswith(f"{www}/") and self.gaps.culprit():
            # Integrations count on it, as nearly every home has one.
            with suppress(OSError):
                Path(www).mkdir()
        return path

    def _on_open(self, file: object, _: object, flags: int) -> None:
        if flags == _TRYING or not (name := self._name_of(path := text_of(file))):
            return
        # A temporary file is opened by the name of its folder.
        is_private = f"{path}/".startswith(f"{self._root}/")
        if flags & os.O_ACCMODE == os.O_RDONLY:
            if not (_exists(path) if is_private else _can_open(path)):
                self._on_missed(path)
        elif not (is_private or _can_write(path)):
            self.gaps.report("writing to", name)

    def _on_missed(self, path: str) -> str | None:
        """Return the copy of what is not at a path. Without one, tell main."""
        if not (name := self._name_of(path)) or _exists_in(self._root, path):
            return None
        if copy := self._copy_of(path):
            return copy
        author = self._author(_caller(), name)
        if not name.startswith("/"):
            self._ask(author or self.gaps.culprit(), name)
        self._report(author, name)
        return None

    def _on_listing(self, folder: object) -> None:
        if not (name := self._name_of(path := text_of(folder))):
            return
        if not (who := self._author(frame := _caller(), name)):
            return
        if name.startswith("/"):
            if not _can_open(path):
                self._report(who, name)
            return
        patterns = frame and wanted_by(frame, self.context.hosted, _of_name)
        for each in ("*",) if patterns is None else patterns:
            self._search(who, path, each)

    def _on_search(self, folder: object, pattern: object) -> None:
        start = text_of(folder)
        if self._name_of(os.path.join(start, text_of(pattern))):  # noqa: PTH118
            self._search(self.gaps.culprit(), start, text_of(pattern))

    def _search(self, who: str | None, folder: str, pattern: str) -> None:
        whole = os.path.join(folder, pattern)  # noqa: PTH118
        if not (name := self._name_of(whole)):
            return
        fixed = str(Path(re.split(r"[*?[]", f"{whole}x")[0]).parent)
        if name.startswith("/"):
            if not _can_open(fixed):
                self._report(who, fixed)
        elif not name.strip("*/"):
            self._ask(who, ALL_YAML)
        elif (
            whole.startswith(f"{self._root}/")
            or fixed == self._mains
            or not _can_open(fixed)
        ):
            self._ask(who, name)

    def _on_link_refused(self, path: str) -> None:
        name = self._name_of(path) or path
        self.gaps.report("making the symbolic link", name, self.gaps.blame())

    def _author(self, frame: FrameType | None, name: str) -> str | None:
        """Return the integration that itself gets at a file, or has the executor."""
        if frame and frame.f_globals.get("__name__") == _EXECUTOR:
            return None if name.startswith(STORAGE_DIR) else self.gaps.blame()
        return self.gaps.author(frame)

    def _ask(self, who: str | None, name: object) -> None:
        self.grants.ask(who, Kind.FILES, name, is_search=not serving.get())

    def _report(self, who: str | None, name: str) -> None:
        reported = self._reported
        if who and (who, name) not in reported and len(reported) < _MAX_REPORTED:
            reported.add((who, name))
            message = LacksPath(integration=who, path=one_line(name, 300))
            self.push_from_any_thread(message)


def _exists(path: str) -> bool:
    try:
        posix.lstat(path)
    except OSError, ValueError:
        return False
    return True


def _exists_in(folder: str, path: str) -> bool:
    return path.startswith(f"{folder}/") and _exists(path)


def _can_open(path: str) -> bool:
    """Return whether a path can be read. Under Landlock, only trying tells."""
    try:
        os.close(posix.open(path, _TRYING))
    except OSError, ValueError:
        return False
    return True


def _can_write(path: str) -> bool:
    """Return whether a file or a device can be written to, or else made."""
    return any(posix.access(each, os.W_OK) for each in (path, Path(path).parent))


def _caller() -> FrameType | None:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(_GO_BETWEENS):
        frame = frame.f_back
    return frame


def _of_name(clue: Clue) -> Wanted:
    """Return patterns for the names in a folder that can pass a test."""
    field, how, values = clue
    if field == "suffix" and how == "is":
        how = "endswith"
    elif field not in ("", "name"):
        return None
    patterns = set()
    for each in values or ():
        if isinstance(each, re.Pattern) and how in ("fullmatch", "match"):
            if "|" in (source := str(each.pattern).removeprefix("^")):
                return None
            # What every match begins with.
            patterns.add(re.split(r"[\w-]?[*?{]|[^\w-]", source)[0] + "*")
        elif isinstance(each, str) and how == "fnmatch":
            patterns.add(each)
        elif isinstance(each, str) and how in _PATTERNS:
            patterns.add(_PATTERNS[how].format(glob.escape(each)))
        else:
            return None
    return frozenset(patterns) or None
