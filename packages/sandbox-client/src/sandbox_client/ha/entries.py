"""Config entries as replicas.

Main decides when an entry is added, set up, retried and removed, so the child must
take each of those steps by itself, without the machinery around it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntries,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
    current_entry,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.dispatcher import async_dispatcher_send


class ReplicaEntries(ConfigEntries):
    """Config entries that follow main's."""

    def async_entry_changed(self, entry: ConfigEntry) -> None:
        """Act on a change, before the entry's update listeners do."""

    def _async_save_and_notify(self, entry: ConfigEntry) -> None:
        self.async_entry_changed(entry)
        super()._async_save_and_notify(entry)

    def async_put(self, entry: ConfigEntry) -> None:
        """Add an entry without setting it up."""
        self._entries[entry.entry_id] = entry
        async_dispatcher_send(
            self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, ConfigEntryChange.ADDED, entry
        )

    def async_change(self, entry: ConfigEntry, **changes: Any) -> None:
        """Update an entry, its subentries included."""
        self._async_update_entry(entry, **changes)

    def async_take_out(self, entry: ConfigEntry) -> None:
        """Take an entry out of the list, as happens before `async_remove_entry`."""
        self._entries.pop(entry.entry_id, None)

    def async_clean_up(self, entry: ConfigEntry) -> None:
        """Remove what is left of an entry that was taken out."""
        self._async_clean_up(entry)


def set_state(
    hass: HomeAssistant,
    entry: ConfigEntry,
    state: ConfigEntryState,
    reason: str | None = None,
) -> None:
    """Move an entry to another state."""
    entry._async_set_state(hass, state, reason)


async def async_release(hass: HomeAssistant, entry: ConfigEntry) -> None:
    """Run an entry's unload callbacks and end its tasks."""
    await entry._async_process_on_unload(hass)


@contextmanager
def setting_up(hass: HomeAssistant, entry: ConfigEntry) -> Iterator[None]:
    """Make an entry the one that is being set up."""
    set_state(hass, entry, ConfigEntryState.SETUP_IN_PROGRESS)
    token = current_entry.set(entry)
    try:
        yield
    finally:
        current_entry.reset(token)
