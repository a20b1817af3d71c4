"""Keeps what crashes a group out of it, so that the others can run.

Each integration has a crash budget of its own, for the crashes whose stack names it.
When other crashes spend the group's budget, the suspects are halved until one is left:
a crash clears the half that is kept out, and a quiet trial the half that runs.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
import logging

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from .const import DOMAIN
from .crashes import Crash, CrashBudget
from .limits import CRASH_WINDOW_SECONDS
from .markdown import code

_LOGGER = logging.getLogger(__name__)


class Quarantine:
    """Which of one group's integrations may not run for now, and why."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        members: Collection[str],
        hang_seconds: int,
        on_release: Callable[[], None],
    ) -> None:
        """Start with none kept out. `members` may change from here on."""
        self._hass = hass
        self._group = group
        self._members = members
        # Time for the next crash of a loop, which may be a hang.
        self._trial_seconds = CRASH_WINDOW_SECONDS / 2 + hang_seconds
        self._on_release = on_release
        self._held: dict[str, tuple[str, asyncio.TimerHandle]] = {}
        self._trial: asyncio.TimerHandle | None = None
        self._silence = 0.0
        self._is_running = False
        self._reset()

    def _reset(self) -> None:
        self._starts, self._unnamed = CrashBudget(), CrashBudget()
        self._budgets: defaultdict[str, CrashBudget] = defaultdict(CrashBudget)
        self._released_at: dict[str, float] = {}
        self._on_trial: list[str] = []
        self._waiting: list[str] = []
        self._cause = ""
        self._cannot_start = False

    def why(self, domain: str) -> str | None:
        """Return why an integration is kept out, if it is."""
        if domain in self._held:
            return self._held[domain][0]
        if domain in self._waiting:
            return f"{domain} is kept out, to find what crashes it ({self._cause})"
        return None

    @property
    def admitted(self) -> list[str]:
        """Return the integrations that may run."""
        return [each for each in self._members if self.why(each) is None]

    @callback
    def async_charge(self, crash: Crash) -> None:
        """Count a crash, and keep out whoever has had too many."""
        self._silence += crash.silence
        self._is_running = False
        self._cannot_start = crash.uptime is None
        now = self._now()
        for domain, since in list(self._released_at.items()):
            if now - since > CRASH_WINDOW_SECONDS:
                del self._released_at[domain]
                self._budgets.pop(domain, None)
        if not crash.hosted:
            if wait := self._starts.spend(now, crash.uptime):
                self._hold(self.admitted, crash.cause, wait)
        else:
            self._starts = CrashBudget()
            if culprit := crash.culprit or self._presumed(crash):
                if wait := self._budgets[culprit].spend(now, 0):
                    self._hold([culprit], crash.cause, wait)
            else:
                self._charge_unnamed(crash, now)
        self._time_trial()
        self._show()

    @callback
    def async_note_running(self) -> None:
        """Note that a process is ready. A trial counts only from then."""
        self._is_running = True
        self._time_trial()

    @callback
    def async_clear(self) -> None:
        """Let all in, and forget every crash."""
        for _, timer in self._held.values():
            timer.cancel()
        self._held.clear()
        self._try([])
        self._reset()
        self._show()

    def _now(self) -> float:
        """Return the time less all starts and hangs: three may not fit a window."""
        return self._hass.loop.time() - self._silence

    def _presumed(self, crash: Crash) -> str | None:
        """Return the only one that ran, or else the last that was let in again."""
        if len(admitted := self.admitted) == 1 and not self._on_trial:
            return admitted[0]
        return next((d for d in reversed(self._released_at) if d in crash.hosted), None)

    def _charge_unnamed(self, crash: Crash, now: float) -> None:
        self._cause = crash.cause
        if len(self._on_trial) == 1:
            [culprit] = self._on_trial
            self._try([])
            self._hold([culprit], crash.cause, self._budgets[culprit].exhaust())
        elif self._on_trial:
            self._try(self._on_trial)
        elif self._unnamed.spend(now, 0):
            self._unnamed = CrashBudget()
            self._try(sorted(self.admitted))

    def _try(self, suspects: list[str]) -> None:
        """Run half of the suspects, and keep the others out. None ends the search."""
        half = (len(suspects) + 1) // 2
        self._on_trial, self._waiting = suspects[:half], suspects[half:]
        self._time_trial()

    def _time_trial(self) -> None:
        if self._trial:
            self._trial.cancel()
        if self._on_trial and self._is_running:
            self._trial = self._hass.loop.call_later(self._trial_seconds, self._acquit)

    def _acquit(self) -> None:
        suspects = self._waiting
        self._try(suspects)
        self._show()
        if suspects:
            self._on_release()

    def _hold(self, domains: list[str], cause: str, wait: int) -> None:
        _LOGGER.error(
            "Sandbox %s keeps crashing. Trying %s again in %d s",
            self._group,
            ", ".join(domains),
            wait,
        )
        timer = self._hass.loop.call_later(wait, self._release, domains)
        self._held.update(dict.fromkeys(domains, (cause, timer)))

    def _release(self, domains: list[str]) -> None:
        for domain in domains:
            self._held.pop(domain, None)
            self._released_at.pop(domain, None)
            if domain in self._budgets:
                self._released_at[domain] = self._now()
        self._show()
        self._on_release()

    def _show(self) -> None:
        issue_id = f"failed_{self._group}"
        # Those of a group that cannot start are held back, which has its own issue.
        if self._held and not self._cannot_start:
            key = "kept_out" if self.admitted else "failed"
            domains, causes = sorted(self._held), {c for c, _ in self._held.values()}
        elif self._waiting:
            key, domains, causes = "searching", self._waiting, {self._cause}
        else:
            ir.async_delete_issue(self._hass, DOMAIN, issue_id)
            return
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            issue_id,
            is_fixable=False,
            severity=ir.IssueSeverity.ERROR,
            translation_key=key,
            translation_placeholders={
                "group": self._group,
                "cause": ", ".join(map(code, sorted(causes))),
                "integrations": ", ".join(map(code, domains)),
            },
        )
