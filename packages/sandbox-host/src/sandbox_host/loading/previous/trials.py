"""Notes how each set-up ends, and offers to go back if a new version does worse."""

from collections.abc import Iterable
from functools import partial

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
)
from homeassistant.core import CALLBACK_TYPE, Event, HassJob, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import async_call_later
from homeassistant.util import dt as dt_util

from ...model.const import DOMAIN, EVENT_CRASHED
from ...model.errors import SandboxUnavailableError
from ...model.issues import async_raise_issue
from ...model.limits import TRIAL_SECONDS
from ...util.markdown import code
from ..stand_in import DATA_STAND_INS, SIGNAL_SET_UP
from .history import History
from .record import Health
from .verdict import ITSELF, parts_of, worse_than_before

FAILED = "update_failed"
"""The repair issue that offers to go back. Its id ends in the domain."""

_HEALTH = {
    ConfigEntryState.LOADED: Health.WORKS,
    ConfigEntryState.SETUP_RETRY: Health.WAITS,
    ConfigEntryState.SETUP_ERROR: Health.FAILS,
    ConfigEntryState.MIGRATION_ERROR: Health.FAILS,
}


class Trials:
    """Follows the set-ups of every integration that has a record."""

    def __init__(self, hass: HomeAssistant, history: History) -> None:
        """Start with nothing heard."""
        self._hass = hass
        self._history = history
        self._stand_ins = hass.data[DATA_STAND_INS].by_domain
        self._setting_up: set[str] = set()
        self._causes: dict[str, dict[str, str]] = {}
        self._timers: dict[str, CALLBACK_TYPE] = {}

    @callback
    def async_start(self) -> None:
        """Listen."""
        hass = self._hass
        async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry)
        async_dispatcher_connect(hass, SIGNAL_SET_UP, self._on_set_up)
        hass.bus.async_listen(EVENT_CRASHED, self._on_crash)

    @callback
    def async_reset(self, domain: str) -> None:
        """Forget how the last code did, since other code runs from now on."""
        self._causes.pop(domain, None)
        self._stop_timer(domain)
        ir.async_delete_issue(self._hass, DOMAIN, f"{FAILED}_{domain}")

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if (domain := entry.domain) not in self._history.records:
            return
        if entry.state is ConfigEntryState.SETUP_IN_PROGRESS:
            self._setting_up.add(entry.entry_id)
        elif entry.entry_id in self._setting_up:
            self._setting_up.remove(entry.entry_id)
            # A set-up that has lost its process says nothing. A crash is heard apart.
            if entry.state in _HEALTH and self._stand_ins[domain].presence.peer:
                cause = f"{entry.title}: {entry.reason or entry.state.value}"
                self._note(domain, [entry.entry_id], _HEALTH[entry.state], cause)
        elif change is ConfigEntryChange.REMOVED or entry.disabled_by:
            self._judge(domain)

    @callback
    def _on_set_up(self, domain: str, error: Exception | None) -> None:
        if not isinstance(error, SandboxUnavailableError):
            health = Health.FAILS if error else Health.WORKS
            self._note(domain, [ITSELF], health, str(error))

    @callback
    def _on_crash(self, event: Event) -> None:
        for domain, record in list(self._history.records.items()):
            if (stand_in := self._stand_ins[domain]).group != event.data.get("group"):
                continue
            supervisor = stand_in.supervisor
            if not (
                (crash := supervisor.crashes.last)
                and domain in ([crash.culprit] if crash.culprit else crash.hosted)
            ):
                continue
            # One crash is held against a set-up only if that has never ended well.
            parts = [
                each
                for each in parts_of(self._hass, domain)
                if record.health.get(each, Health.FAILS) is Health.FAILS
                or (each == ITSELF and supervisor.quarantine.why(domain))
            ]
            self._note(domain, parts, Health.FAILS, crash.summary)

    def _note(
        self, domain: str, parts: Iterable[str], health: Health, cause: str
    ) -> None:
        if self._hass.is_stopping or not (record := self._history.records.get(domain)):
            return
        self._causes.setdefault(domain, {}).update(dict.fromkeys(parts, cause))
        known = {**record.health, **dict.fromkeys(parts, health)}
        kept = {k: known[k] for k in parts_of(self._hass, domain) if k in known}
        self._history.async_amend(domain, health=kept)
        self._judge(domain)

    def _judge(self, domain: str) -> None:
        hass, record = self._hass, self._history.records[domain]
        if not (record.is_on_trial and record.previous):
            return
        causes = self._causes.get(domain, {})
        if not (worse := worse_than_before(hass, domain, record)):
            ir.async_delete_issue(hass, DOMAIN, f"{FAILED}_{domain}")
            if domain not in self._timers:
                job = HassJob(partial(self._end, domain), cancel_on_shutdown=True)
                self._timers[domain] = async_call_later(hass, TRIAL_SECONDS, job)
            return
        self._stop_timer(domain)
        # After a start of Home Assistant, the offer waits for the failure to repeat.
        if cause := next((causes[each] for each in worse if each in causes), None):
            until = dt_util.parse_datetime(record.previous.until) or dt_util.utcnow()
            async_raise_issue(
                hass,
                FAILED,
                {
                    "integration": domain,
                    "version": code(record.running.version),
                    "previous": code(record.previous.code.version),
                    "time": f"{dt_util.as_local(until):%Y-%m-%d %H:%M}",
                    "cause": code(cause),
                },
                issue_id=f"{FAILED}_{domain}",
                is_fixable=True,
                severity=ir.IssueSeverity.ERROR,
                data={"integration": domain},
                issue_domain=domain,
            )

    @callback
    def _end(self, domain: str, _: object) -> None:
        del self._timers[domain]
        heard = self._history.records[domain].health
        if all(each in heard for each in parts_of(self._hass, domain)):
            self._history.async_amend(domain, is_on_trial=False)

    def _stop_timer(self, domain: str) -> None:
        if cancel := self._timers.pop(domain, None):
            cancel()
