"""Which of main's media a child may use: what main's own calls to it have named.

Media sources show every camera and local file, so a child has none of its own accord.
"""

from asyncio import TimerHandle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count

from homeassistant.core import HomeAssistant

from ...model.limits import MAX_LOANS, MEDIA_LOAN_SECONDS

ROOT = "media-source://"


class Purpose(Enum):
    """What kind of call names the media."""

    LOOK = auto()
    """Browsing or searching, which also lends the list of sources."""
    PLAY = auto()
    ACTION = auto()
    """One of the integration's own, which may read a local file."""


@dataclass(slots=True)
class Loan:
    """The media of one call."""

    purpose: Purpose
    media_ids: frozenset[str]
    thumbnails: set[str] = field(default_factory=set)
    """Those that main has shown the child, which it may show in turn."""
    copies: dict[str, str] = field(default_factory=dict)
    """By media id, the id of the child's copy of the file."""


class Loans:
    """The loans of calls that are in flight, or have just ended."""

    def __init__(self, hass: HomeAssistant, on_end: Callable[[Loan], None]) -> None:
        """Start with none."""
        self._hass = hass
        self._on_end = on_end
        self._numbers = count()
        self._loans: dict[int, Loan] = {}
        self._timers: dict[int, TimerHandle] = {}

    @contextmanager
    def during(self, loan: Loan) -> Iterator[None]:
        """Keep a loan while a call runs, and for work that it leaves to a task."""
        number = next(self._numbers)
        self._loans[number] = loan
        try:
            yield
        finally:
            if len(self._loans) > MAX_LOANS:
                self._end(number)
            else:
                self._timers[number] = self._hass.loop.call_later(
                    MEDIA_LOAN_SECONDS, self._end, number
                )

    def of(self, media_id: str) -> list[Loan]:
        """Return the loans of an item, the newest last."""
        return [each for each in self._loans.values() if media_id in each.media_ids]

    def close(self) -> None:
        """End the loans whose calls are over."""
        for number in list(self._timers):
            self._end(number)

    def _end(self, number: int) -> None:
        if timer := self._timers.pop(number, None):
            timer.cancel()
        self._on_end(self._loans.pop(number))
