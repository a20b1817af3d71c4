"""Tells of a group's crashes, and remembers the last ones."""

from collections import deque
from datetime import datetime
import logging
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.util import dt as dt_util

from ...model.const import EVENT_CRASHED
from ...model.limits import KEPT_CRASHES
from .crash import Crash
from .shortages import ShortageWatch

_LOGGER = logging.getLogger(__name__)


class CrashLog:
    """The crashes of one group since Home Assistant started."""

    def __init__(self, hass: HomeAssistant, group: str) -> None:
        """Start with none."""
        self._hass = hass
        self._group = group
        self.count = 0
        self.shortages = ShortageWatch(hass, group)
        self._kept: deque[tuple[datetime, Crash]] = deque(maxlen=KEPT_CRASHES)

    @property
    def last(self) -> Crash | None:
        """Return the newest crash, if there was any."""
        return self._kept[-1][1] if self._kept else None

    def of(self, domain: str) -> list[tuple[datetime, Crash]]:
        """Return the last crashes that hit an integration, and the failed starts."""
        return [(t, c) for t, c in self._kept if domain in c.hosted or not c.hosted]

    @callback
    def async_judge(self, crash: Crash, details: str) -> Crash:
        """Return a crash as it is, or as the machine's failure, and log it."""
        is_start = crash.uptime is None and not crash.hosted
        if is_start and (shortage := self.shortages.async_examine(crash.cause)):
            return Crash(shortage.cause, is_shortage=True)
        _LOGGER.error("Sandbox %s crashed: %s%s", self._group, crash.cause, details)
        return crash

    @callback
    def async_add(self, crash: Crash) -> None:
        """Remember a crash, and fire its event."""
        self.count += 1
        self._kept.append((dt_util.utcnow(), crash))
        self._hass.bus.async_fire(
            EVENT_CRASHED, {"group": self._group, **_facts(crash)}
        )

    def describe(self) -> list[dict[str, Any]]:
        """Return the last crashes for diagnostics, newest first."""
        return [
            {
                "time": time.isoformat(),
                **_facts(crash),
                "uptime": crash.uptime,
                "stacks": crash.stacks.places,
            }
            for time, crash in reversed(self._kept)
        ]


def _facts(crash: Crash) -> dict[str, Any]:
    return {
        "cause": crash.summary,
        "culprit": crash.culprit,
        "integrations": sorted(crash.hosted),
    }
