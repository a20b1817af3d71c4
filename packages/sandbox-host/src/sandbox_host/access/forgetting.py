"""Ends the user's answers with the integration that they were about.

Answers are kept by domain, and the next integration of that name must not inherit them.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from enum import StrEnum
import logging
import os
from pathlib import Path
from time import monotonic
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    SOURCE_IGNORE,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_track_time_interval
from homeassistant.loader import PACKAGE_CUSTOM_COMPONENTS

from ..model.limits import FOLDER_GONE_SECONDS, FOLDER_LOOK_SECONDS
from .inventory import Inventory

_LOGGER = logging.getLogger(__name__)


class Code(StrEnum):
    """What is installed under a domain."""

    BUILT_IN = "built_in"
    CUSTOM = "custom"
    NONE = "none"


@dataclass(slots=True)
class LastSeen:
    """An integration as it last was, by which a start knows what has gone since."""

    has_entry: bool = False
    code: Code | None = None


def seen_from_stored(stored: Mapping[str, Any]) -> dict[str, LastSeen]:
    """Read what `seen_as_stored` has returned."""
    return {
        domain: LastSeen(bool(each["has_entry"]), each["code"] and Code(each["code"]))
        for domain, each in stored.items()
    }


def seen_as_stored(seen: Mapping[str, LastSeen], domains: Collection[str]) -> Any:
    """Return what is known of these integrations, for a store."""
    return {each: asdict(seen[each]) for each in sorted(seen) if each in domains}


@dataclass
class Forgetter:
    """Watches the integrations that one store has answers about."""

    hass: HomeAssistant
    inventory: Inventory
    seen: dict[str, LastSeen]
    """The store keeps this beside the answers."""
    domains: Callable[[], Collection[str]]
    """Returns those that it has answers about."""
    forget: Callable[[str], None]
    save: Callable[[], None]

    def __post_init__(self) -> None:
        """Start with none missing."""
        self._missed_at: dict[str, float] = {}

    async def async_start(self) -> None:
        """Forget those that went while nothing watched, and watch the others."""
        for domain in list(self.domains()):
            if self.seen.get(domain, LastSeen()).has_entry and not self._is_added(
                domain
            ):
                self._forget(domain, "last entry")
            else:
                self.async_note(domain)
        await self._async_look(patience=0)
        async_dispatcher_connect(self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry)
        async_track_time_interval(
            self.hass,
            self.async_look_again,
            timedelta(seconds=FOLDER_LOOK_SECONDS),
            cancel_on_shutdown=True,
        )

    @callback
    def async_note(self, domain: str) -> None:
        """Note that an integration's answers or entries have changed."""
        if domain not in self.domains():
            self.seen.pop(domain, None)
            self._missed_at.pop(domain, None)
            return
        seen = self.seen.setdefault(domain, LastSeen())
        if seen.has_entry != (has_entry := self._has_entry(domain)):
            seen.has_entry = has_entry
            self.save()

    async def async_look_again(self, _: datetime | None = None) -> None:
        """Forget those whose folder has been gone for longer than an update takes."""
        await self._async_look(FOLDER_GONE_SECONDS)

    async def _async_look(self, patience: float) -> None:
        if not (domains := list(self.domains())):
            return
        found = await self.hass.async_add_executor_job(
            lambda: {each: _code_of(self.inventory, each) for each in domains}
        )
        for domain, code in found.items():
            if code is None or domain not in self.domains():
                self._missed_at.pop(domain, None)
                continue
            seen = self.seen.setdefault(domain, LastSeen())
            if code is Code.NONE or seen.code not in (None, code):
                since = self._missed_at.setdefault(domain, now := monotonic())
                if now - since >= patience:
                    self._forget(domain, "code")
                continue
            self._missed_at.pop(domain, None)
            if seen.code is None:
                seen.code = code
                self.save()

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        # An ignored discovery is no entry.
        if entry.source == SOURCE_IGNORE or entry.domain not in self.domains():
            return
        if change is ConfigEntryChange.REMOVED and not self._is_added(entry.domain):
            self._forget(entry.domain, "last entry")
        else:
            self.async_note(entry.domain)

    def _has_entry(self, domain: str) -> bool:
        return self.hass.config_entries.async_has_entries(domain, include_ignore=False)

    def _is_added(self, domain: str) -> bool:
        return domain in self.inventory.in_yaml or self._has_entry(domain)

    def _forget(self, domain: str, what: str) -> None:
        _LOGGER.info("Forgetting the answers about %s: its %s is gone", domain, what)
        self.forget(domain)
        self.async_note(domain)


def _code_of(inventory: Inventory, domain: str) -> Code | None:
    """Return what is installed, or None if that cannot be told now. This blocks."""
    folder = inventory.find(domain)
    if domain in inventory.pins or (folder and not inventory.is_built_in(folder)):
        return Code.CUSTOM
    if not _is_removed(inventory.config_dir / PACKAGE_CUSTOM_COMPONENTS / domain):
        return None
    return Code.BUILT_IN if folder else Code.NONE


def _is_removed(folder: Path) -> bool:
    """Return whether an integration's folder surely holds none.

    A share that is away leaves an error, a link to nowhere or an empty folder.
    """
    with suppress(OSError):
        for each in (folder.parent, folder, folder / "manifest.json"):
            if each.name not in (names := os.listdir(each.parent)):  # noqa: PTH208
                return bool(names)
    return False
