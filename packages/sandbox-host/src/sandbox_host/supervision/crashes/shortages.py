"""A start that fails because the machine lacks something, which is no one's crash.

No integration's code has run by then, so the words of such a failure can be believed.
"""

from contextlib import suppress
from dataclasses import dataclass
import errno
import logging
from pathlib import Path
import re

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ...model.const import DOMAIN

_LOGGER = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Shortage:
    """One thing that a machine can lack, and the signs of it."""

    key: str
    """That of its repair issue's text."""
    cause: str
    numbers: tuple[int, ...]
    phrases: tuple[str, ...] = ()


_MEMORY = Shortage(
    "no_memory",
    "the machine is out of memory",
    (errno.ENOMEM,),
    ("MemoryError", "Cannot allocate memory", "Out of memory"),
)
_SHORTAGES = (
    Shortage(
        "no_space",
        "the disk is full",
        (errno.ENOSPC, errno.EDQUOT),
        ("No usable temporary directory",),
    ),
    Shortage("no_disk", "the disk cannot be written to", (errno.EROFS, errno.EIO)),
    _MEMORY,
    Shortage(
        "no_processes",
        "the machine has too many processes or open files",
        (errno.EAGAIN, errno.EMFILE, errno.ENFILE),
        ("can't start new thread",),
    ),
)


def shortage_in(failure: str) -> Shortage | None:
    """Return what the machine lacks, by the text of an error of main's or a child's."""
    numbers = {int(each) for each in re.findall(r"\[Errno (\d{1,3})\]", failure)}
    for each in _SHORTAGES:
        if numbers.intersection(each.numbers) or any(
            phrase in failure for phrase in each.phrases
        ):
            return each
    return None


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
            shortage = _MEMORY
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
