"""Keeps what crashes a group out of it, so that the others can run.

Each integration has a crash budget of its own, for the crashes that it is the culprit
of. All other crashes spend the group's, and then nobody is blamed: the suspects are
parted, and only those that cannot be are kept out, together.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
import logging

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ...model.const import DOMAIN
from ...model.limits import CRASH_WINDOW_SECONDS
from ...util.markdown import code
from .crash import Crash, CrashBudget

_LOGGER = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Suspicion:
    """Integrations that have spent a budget."""

    domains: list[str]
    crash: Crash
    wait: int
    """For how many seconds they are kept out, if they are."""


class Quarantine:
    """Which of one group's integrations may not run for now, and why."""

    def __init__(
        self,
        hass: HomeAssistant,
        group: str,
        members: Collection[str],
        on_release: Callable[[], None],
    ) -> None:
        """Start with none kept out. `members` may change from here on."""
        self._hass = hass
        self._group = group
        self._members = members
        self._on_release = on_release
        self._held: dict[str, tuple[Crash, asyncio.TimerHandle]] = {}
        self._silence = 0.0
        self._reset()

    def _reset(self) -> None:
        self._starts = CrashBudget()
        self._budgets: defaultdict[str | None, CrashBudget] = defaultdict(CrashBudget)
        self._released_at: dict[str | None, float] = {}
        self._cannot_start = False

    def why(self, domain: str) -> str | None:
        """Return why an integration is kept out, if it is."""
        return self._held[domain][0].cause if domain in self._held else None

    @property
    def admitted(self) -> list[str]:
        """Return the integrations that may run."""
        return [each for each in self._members if each not in self._held]

    @callback
    def async_charge(self, crash: Crash) -> Suspicion | None:
        """Count a crash, and keep out whoever has had too many.

        What is returned is the caller's to part, or else to pass to `async_hold`.
        """
        self._silence += crash.silence
        self._cannot_start = crash.uptime is None
        now, admitted = self._now(), self.admitted
        for key, since in list(self._released_at.items()):
            if now - since > CRASH_WINDOW_SECONDS:
                del self._released_at[key]
                self._budgets.pop(key, None)
        if not crash.hosted:
            if wait := self._starts.spend(now, crash.uptime):
                self.async_hold(Suspicion(admitted, crash, wait))
            return None
        self._starts = CrashBudget()
        alone = admitted[0] if len(admitted) == 1 else None
        payer = crash.culprit or alone
        if not (wait := self._budgets[payer].spend(now, 0)):
            return None
        if payer:
            self.async_hold(Suspicion([payer], crash, wait))
            return None
        return Suspicion(sorted(crash.hosted.intersection(admitted)), crash, wait)

    @callback
    def async_hold(self, suspicion: Suspicion) -> None:
        """Keep integrations out until their wait is over."""
        if not (
            domains := [each for each in suspicion.domains if each in self._members]
        ):
            return
        _LOGGER.error(
            "Sandbox %s keeps crashing. Trying %s again in %d s",
            self._group,
            ", ".join(domains),
            suspicion.wait,
        )
        culprit = suspicion.crash.culprit
        timer = self._hass.loop.call_later(
            suspicion.wait, self._release, domains, culprit
        )
        self._held.update(dict.fromkeys(domains, (suspicion.crash, timer)))
        self._show()

    @callback
    def async_note_parted(self) -> None:
        """Give those that have stayed a full budget."""
        self._budgets.pop(None, None)
        self._show()

    @callback
    def async_clear(self) -> None:
        """Let all in, and forget every crash."""
        for _, timer in self._held.values():
            timer.cancel()
        self._held.clear()
        self._reset()
        self._show()

    def _now(self) -> float:
        """Return the time less all starts and hangs: three may not fit a window."""
        return self._hass.loop.time() - self._silence

    def _release(self, domains: list[str], culprit: str | None) -> None:
        for domain in domains:
            self._held.pop(domain, None)
        self._released_at |= dict.fromkeys((*domains, culprit), self._now())
        self._show()
        self._on_release()

    def _show(self) -> None:
        issue_id = f"failed_{self._group}"
        # Those of a group that cannot start are held back, which has its own issue.
        if not self._held or self._cannot_start:
            ir.async_delete_issue(self._hass, DOMAIN, issue_id)
            return
        crashes = [crash for crash, _ in self._held.values()]
        is_proven = all(each.culprit for each in crashes)
        causes = {each.explain(self._hass) for each in crashes}
        ir.async_create_issue(
            self._hass,
            DOMAIN,
            issue_id,
            is_fixable=False,
            severity=ir.IssueSeverity.ERROR,
            translation_key="kept_out" if is_proven and self.admitted else "failed",
            translation_placeholders={
                "group": self._group,
                "cause": ", ".join(map(code, sorted(causes))),
                "integrations": ", ".join(map(code, sorted(self._held))),
            },
        )
