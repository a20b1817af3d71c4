"""Keeps sandboxed engines from filling the disk through main's cache of speech.

The whole folder counts, since a child can rename its engines and files outlast it.
"""

from contextlib import suppress
import logging
import os
from time import monotonic

from homeassistant.core import HomeAssistant

from ...model.limits import (
    MAX_SPEECH_CACHE_BYTES,
    MIN_SPEECH_FILE_BYTES,
    SPEECH_SECONDS,
)

_LOGGER = logging.getLogger(__name__)


class DiskCache:
    """Whether the folder has room, as last measured. No speech waits for that."""

    def __init__(self) -> None:
        """Start with room."""
        self._is_full = False
        self._due = 0.0

    def has_room(self, hass: HomeAssistant, folder: str) -> bool:
        """Return whether to add a file, and measure again if that is due."""
        has_room = not self._is_full
        if (now := monotonic()) >= self._due:
            self._due = now + SPEECH_SECONDS
            hass.async_add_executor_job(self._measure, folder)
        return has_room

    def _measure(self, folder: str) -> None:
        size = 0
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    size += max(entry.stat().st_size, MIN_SPEECH_FILE_BYTES)
        was_full, self._is_full = self._is_full, size >= MAX_SPEECH_CACHE_BYTES
        if self._is_full and not was_full:
            _LOGGER.warning(
                "%s is full, so new speech from sandboxes is played but not kept."
                " The action tts.clear_cache empties it",
                folder,
            )
