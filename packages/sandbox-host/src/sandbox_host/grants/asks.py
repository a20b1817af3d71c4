"""What each integration has been refused, and the repair issue that offers it.

An integration is told nothing of this, so asking shows it nothing about the home.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
import logging
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.const import EVENT_HOMEASSISTANT_STOP, EVENT_STATE_CHANGED
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.tables.grants import Kind

from ..const import DOMAIN
from ..errors import GrantError
from ..limits import ASK_SECONDS, MAX_ASKS, MAX_ASKS_SHOWN
from ..markdown import code
from ..owners import owner_of
from ..stand_ins import DATA_STAND_INS
from . import scope
from .kinds import KINDS, Grant
from .store import DATA_GRANTS, SIGNAL_GRANTS

_LOGGER = logging.getLogger(__name__)

DATA_ASKS: HassKey[Asks] = HassKey("sandbox.asks")


class Asks:
    """Keeps one repair issue for each integration that lacks a grant."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with nothing asked."""
        self._hass = hass
        # Each is true until the user has answered it, and is not asked a second time.
        self._asked: defaultdict[str, dict[Grant, bool]] = defaultdict(dict)
        self._values: set[str] = set()
        self._later = Debouncer(
            hass,
            _LOGGER,
            cooldown=ASK_SECONDS,
            immediate=False,
            function=self._show_all,
            background=True,
        )

    @callback
    def async_start(self) -> None:
        """Take asks, and keep the issues true as the home changes."""
        hass = self._hass
        hass.data[DATA_ASKS] = self
        hass.bus.async_listen_once(EVENT_HOMEASSISTANT_STOP, self._on_stop)
        async_dispatcher_connect(hass, SIGNAL_GRANTS, self._on_grants)
        async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry)

    @callback
    def async_add(self, domain: str, kind: Kind, value: str) -> None:
        """Note what an integration lacks. What cannot be granted is not offered."""
        asked = self._asked[domain]
        if len(asked) >= MAX_ASKS:
            return
        with suppress(GrantError):
            if (grant := Grant.checked(kind, value)) not in asked:
                asked[grant] = True
                if not self._values:
                    # Only now, so that a home without asks does not pay for each state.
                    self._hass.bus.async_listen(
                        EVENT_STATE_CHANGED, self._on_state, self._comes_or_goes
                    )
                self._values.add(grant.value)
                self._later.async_schedule_call()

    @callback
    def async_drop(self, domain: str, kind: Kind, value: str) -> None:
        """Take back an ask that another grant has made needless."""
        if self._asked[domain].get(grant := Grant(kind, value)):
            del self._asked[domain][grant]
            self._later.async_schedule_call()

    def open(self, domain: str) -> list[Grant]:
        """Return the first of an integration's asks that wait for an answer."""
        hass = self._hass
        stand_ins = hass.data[DATA_STAND_INS].by_domain
        if (stand_in := stand_ins.get(domain)) is None:
            return []
        group = {*stand_in.supervisor.stand_ins, domain}
        held = {kind: hass.data[DATA_GRANTS].values(group, kind) for kind in Kind}
        found: list[Grant] = []
        for grant, is_open in self._asked.get(domain, {}).items():
            rule = KINDS[grant.kind].rule
            if (
                is_open
                and len(found) < MAX_ASKS_SHOWN
                and rule.exists(hass, grant.value)
                and not (rule is scope.RULE and owner_of(hass, grant.value) in group)
                and not rule.covers(hass, held[grant.kind], grant.value)
            ):
                found.append(grant)
        return found

    @callback
    def async_decline(self, domain: str, grants: Collection[Grant]) -> None:
        """Stop offering these, until Home Assistant restarts."""
        self._asked[domain].update(dict.fromkeys(grants, False))
        self._later.async_schedule_call()

    @callback
    def _comes_or_goes(self, data: Any) -> bool:
        entity_id = data["entity_id"]
        if data["old_state"] is not None and data["new_state"] is not None:
            return False
        return not self._values.isdisjoint(
            (entity_id, f"{entity_id.partition('.')[0]}.*")
        )

    @callback
    def _on_state(self, _: Event[Any]) -> None:
        self._later.async_schedule_call()

    @callback
    def _on_stop(self, _: Event[Any]) -> None:
        self._later.async_shutdown()

    @callback
    def _on_grants(self, domain: str) -> None:
        # What is granted now may be asked for again once it is withdrawn.
        for grant in self._hass.data[DATA_GRANTS].book.of(domain):
            self._asked[domain].pop(grant, None)
        self._show_all()

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if (
            change is ConfigEntryChange.REMOVED
            and entry.domain in self._asked
            and not self._hass.config_entries.async_has_entries(entry.domain)
        ):
            self._asked[entry.domain].clear()
            self._show(entry.domain)

    @callback
    def _show_all(self) -> None:
        for domain in list(self._asked):
            self._show(domain)

    def _show(self, domain: str) -> None:
        hass, issue_id = self._hass, f"asks_{domain}"
        if not (grants := self.open(domain)):
            ir.async_delete_issue(hass, DOMAIN, issue_id)
            return
        ir.async_create_issue(
            hass,
            DOMAIN,
            issue_id,
            data={"integration": domain},
            is_fixable=True,
            issue_domain=domain,
            severity=ir.IssueSeverity.WARNING,
            translation_key="asks",
            translation_placeholders={
                "integration": domain,
                "asks": "\n".join(f"- {code(each.describe(hass))}" for each in grants),
            },
        )
