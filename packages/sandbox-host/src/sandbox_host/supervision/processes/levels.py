"""Tells the user how each group's process is confined."""

import asyncio
from contextlib import suppress
import json
import logging
from pathlib import Path

from homeassistant.core import HomeAssistant
from homeassistant.helpers import issue_registry as ir
from homeassistant.util.file import WriteError, write_utf8_file

from sandbox_protocol.messages.keeper_pb2 import Started
from sandbox_protocol.processes.hold import SECCOMP

from ...model.const import DOMAIN, LEVELS_FILE
from ...util.markdown import code
from ...util.phrases import Phrase

_LOGGER = logging.getLogger(__name__)

_VERSION = 1

# The texts of the repair issue, from the worst.
_SHORTFALLS = ("unconfined", "files_open", "files_readable", "network_open")

EXTERNAL = "external"
"""The mechanism of a process that main has not started, and knows nothing of."""


def describe(started: Started) -> str:
    """Return a level of confinement in words."""
    if started.mechanism == "none":
        return f"not confined, since {started.reason}"
    if started.mechanism == EXTERNAL:
        return "external, and confined only by whatever runs it"
    own = ", as a user of its own" if started.has_own_user else ""
    zones = "" if started.has_zones else ". The network's zones do not hold it"
    if started.mechanism == SECCOMP:
        files = (
            "read the files that every user can"
            if started.has_own_user
            else "read and change Home Assistant's files"
        )
        return (
            f"confined only by seccomp{own}, since {started.reason}. It can {files}"
            + zones
        )
    return f"confined by {started.mechanism} and seccomp{own}{zones}"


def _lacks_zones(started: Started) -> bool:
    return not started.has_zones and started.mechanism != EXTERNAL


def shortfall(started: Started) -> str | None:
    """Return the one of `_SHORTFALLS` that a process has, if any."""
    if started.mechanism == SECCOMP:
        return "files_readable" if started.has_own_user else "files_open"
    if started.mechanism == "none":
        return "unconfined"
    return "network_open" if _lacks_zones(started) else None


def read_levels(config_dir: Path) -> dict[str, str]:
    """Return the level of each group that the running home has started. This blocks."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads((config_dir / LEVELS_FILE).read_bytes())
        if stored["version"] == _VERSION:
            return dict(stored["groups"])
    return {}


class ConfinementLevels:
    """Keeps the levels where `hass-sandbox status` finds them."""

    def __init__(self, hass: HomeAssistant, config_dir: Path) -> None:
        """Start with no group running."""
        self._hass = hass
        self._path = config_dir / LEVELS_FILE
        self._levels: dict[str, str] = {}
        self._started: dict[str, Started] = {}
        self._lock = asyncio.Lock()

    async def async_note(
        self, group: str, started: Started, *, is_remote: bool
    ) -> None:
        """Take what a group's keeper has reported."""
        level = ("on another machine, " if is_remote else "") + describe(started)
        if self._levels.get(group) == level:
            return
        self._levels[group] = level
        self._started[group] = started
        if is_remote:
            # The issue is about this machine, and another has one of its own.
            del self._started[group]
        if shortfall(started):
            _LOGGER.warning("Sandbox %s is %s", group, level)
        self._show_worst()
        await self.async_save()

    def _show_worst(self) -> None:
        unzoned = (g for g, s in self._started.items() if _lacks_zones(s))
        open_to = ", ".join(map(code, sorted(unzoned)))
        network = Phrase("open_network", {"groups": open_to})
        for key in _SHORTFALLS:
            if worst := {g: s for g, s in self._started.items() if shortfall(s) == key}:
                reasons = sorted({each.reason for each in worst.values()})
                ir.async_create_issue(
                    self._hass,
                    DOMAIN,
                    "unconfined",
                    is_fixable=False,
                    severity=ir.IssueSeverity.WARNING,
                    translation_key=key,
                    translation_placeholders={
                        "groups": ", ".join(map(code, sorted(worst))),
                        "reason": ", ".join(map(code, reasons)),
                        "network": network.in_words(self._hass) if open_to else "",
                    },
                )
                return
        ir.async_delete_issue(self._hass, DOMAIN, "unconfined")

    async def async_save(self) -> None:
        """Write the levels down, over those of an earlier run."""
        async with self._lock:
            text = json.dumps({"version": _VERSION, "groups": self._levels})
            await self._hass.async_add_executor_job(self._write, text)

    def _write(self, text: str) -> None:
        # A full disk is no reason for a sandbox not to start.
        with suppress(OSError, WriteError):
            self._path.parent.mkdir(exist_ok=True)
            write_utf8_file(str(self._path), text)
