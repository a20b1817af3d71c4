"""A start that fails because the machine lacks something, which is no one's crash.

No integration's code has run by then, so the words of such a failure can be believed.
"""

from contextlib import suppress
import logging
from pathlib import Path
import re

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.processes.shortages import MEMORY, Shortage, shortage_in

from ...model.const import DOMAIN

_LOGGER = logging.getLogger(__name__)


def _kills_for_memory() -> int:
    with suppress(OSError):
        if found := re.search(r"oom_kill (\d+)", Path("/proc/vmstat").read_text()):
            return int(found[1])
    return 0


class ShortageWatch:
    """Tells whether one group's start was the machine's failure, and shows that."""

    def __init__(self, hass: HomeAssistant, group: str) -> None:
        """Start with nothing lacking."""
        self._hass = hass
        self._group = group
        self._shown: Shortage | None = None
        self._kills = 0

    def note_start(self) -> None:
        """Note that a start begins."""
        self._kills = _kills_for_memory()

    @callback
    def async_examine(self, failure: str) -> Shortage | None:
        """Return what the last start has failed for lack of, and tell the user."""
        shortage = shortage_in(failure)
        if "SIGKILL" in failure and _kills_for_memory() > self._kills:
            shortage = MEMORY
        if shortage is None:
            self.async_clear()
        elif shortage is not self._shown:
            self._shown = shortage
            _LOGGER.warning(
                "Sandbox %s cannot start yet, since %s: %s",
                self._group,
                shortage.cause,
                failure,
            )
            ir.async_create_issue(
                self._hass,
                DOMAIN,
                f"shortage_{self._group}",
                is_fixable=False,
                severity=ir.IssueSeverity.ERROR,
                translation_key=shortage.key,
                translation_placeholders={"group": self._group},
            )
        return shortage

    @callback
    def async_clear(self) -> None:
        """Take back what the user was told."""
        if self._shown:
            self._shown = None
            ir.async_delete_issue(self._hass, DOMAIN, f"shortage_{self._group}")
