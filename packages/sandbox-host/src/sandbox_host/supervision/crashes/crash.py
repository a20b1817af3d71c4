"""What is known of a crash, and how many are too many."""

from collections import deque
from dataclasses import dataclass, field
import re

from homeassistant.core import HomeAssistant

from ...model import limits
from ...util.phrases import Phrase
from ..endings import by_error, ending
from ..processes.stacks import Stacks


@dataclass(frozen=True, slots=True)
class Crash:
    """The end of a process that main did not ask for, or a start that failed."""

    cause: str
    """In English, for the log and the event."""
    hosted: frozenset[str] = frozenset()
    """The integrations that were in the process."""
    culprit: str | None = None
    """The one of them whose thread crashed, exited or hung."""
    uptime: float | None = None
    """For how long it was ready, if it ever was."""
    silence: float = 0
    """For how long it was starting or hung."""
    is_absence: bool = False
    """Whether it is only that a client has left, or was not let in."""
    is_shortage: bool = False
    """Whether it is only that the machine lacked what a start takes."""
    stacks: Stacks = field(default_factory=Stacks)
    may_quote: bool = False
    """Whether the cause is an error's text, which may have what the process sent."""
    phrase: Phrase | None = None

    @property
    def in_words(self) -> Phrase:
        """Return the cause for an administrator, without the culprit."""
        return self.phrase or by_error(self.cause)

    def explain(self, hass: HomeAssistant) -> str:
        """Return `cause` in the home's language."""
        if not self.phrase:
            return self.cause
        cause = self.phrase.in_words(hass)
        if not self.culprit:
            return cause
        return ending("in_integration", cause=cause, integration=self.culprit).in_words(
            hass
        )

    @property
    def summary(self) -> str:
        """Return the cause without the process's own words, which may hold a secret."""
        if self.may_quote and self.hosted:
            return "it sent something that Home Assistant could not accept"
        return re.sub(r"(?s)^(it exited with code \d+) \(.*\)", r"\1", self.cause)


class CrashBudget:
    """Decides how long to wait after each crash. There is no I/O here."""

    def __init__(self) -> None:
        """Start with a full budget."""
        self._crashes: deque[float] = deque(maxlen=limits.CRASH_BUDGET)
        self._failed_starts = 0
        self._back_off = 0

    def spend(self, now: float, uptime: float | None) -> int:
        """Count a crash, and return the seconds until the next start.

        `uptime` is None if the process never got ready.
        """
        self._crashes.append(now)
        self._failed_starts = self._failed_starts + 1 if uptime is None else 0
        if uptime is not None and uptime > limits.CRASH_WINDOW_SECONDS:
            self._back_off = 0
        if (
            self._back_off
            # Starts that time out are too slow to fall within one window.
            or self._failed_starts >= limits.CRASH_BUDGET
            or (
                len(self._crashes) == limits.CRASH_BUDGET
                and now - self._crashes[0] <= limits.CRASH_WINDOW_SECONDS
            )
        ):
            doubled = max(2 * self._back_off, limits.FIRST_BACK_OFF_SECONDS)
            self._back_off = min(doubled, limits.LAST_BACK_OFF_SECONDS)
        return self._back_off
