"""What each integration was refused or will need, and the issue that offers it.

An integration is told nothing of this, so asking shows it nothing about the home.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
import logging
from typing import Any

from homeassistant.components import persistent_notification
from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.const import EVENT_HOMEASSISTANT_STOP, EVENT_STATE_CHANGED
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.tables.grants import Kind

from ...model.const import DOMAIN, EVENT_REFUSED
from ...model.errors import GrantError
from ...model.issues import async_raise_issue
from ...model.limits import ASK_SECONDS, MAX_ASKS, MAX_ASKS_SHOWN
from ...util.phrases import Phrase
from ..ignoring import async_on_ignored
from ..owners import owner_of
from .kinds import KINDS, SCOPED, Grant, as_lists
from .store import DATA_GRANTS, SIGNAL_FORGOTTEN, SIGNAL_GRANTS

_LOGGER = logging.getLogger(__name__)

DATA_ASKS: HassKey[Asks] = HassKey("sandbox.asks")
SIGNAL_ASKS: SignalType[str] = SignalType("sandbox.asks")
"""What waits for an answer about an integration has changed."""


def worth_asking(
    hass: HomeAssistant, domain: str, group: Collection[str], wanted: Iterable[Grant]
) -> Iterator[Grant]:
    """Yield the grants that would give an integration more, and are not declined."""
    declined = hass.data[DATA_GRANTS].book.declined_of(domain)
    return giving_more(hass, group, (each for each in wanted if each not in declined))


def giving_more(
    hass: HomeAssistant, group: Collection[str], wanted: Iterable[Grant]
) -> Iterator[Grant]:
    """Yield the grants that would give the integrations of a group more."""
    held = {kind: hass.data[DATA_GRANTS].values(group, kind) for kind in Kind}
    for grant in wanted:
        rule = KINDS[grant.kind].rule
        if (
            rule.exists(hass, grant.value)
            and not (grant.kind in SCOPED and owner_of(hass, grant.value) in group)
            and not rule.covers(hass, held[grant.kind], grant.value)
        ):
            yield grant


def _line(hass: HomeAssistant, grant: Grant) -> str:
    line = f"- {grant.phrase(hass).in_markdown(hass)}"
    warning = grant.warning(hass)
    return f"{line}. **{warning.in_words(hass)}**" if warning else line


class Asks:
    """Keeps one repair issue for each integration that lacks a grant."""

    def __init__(
        self, hass: HomeAssistant, group_of: Callable[[str], Collection[str]]
    ) -> None:
        """Take what gives an integration with its neighbours, or none if on main."""
        self._hass = hass
        self._group_of = group_of
        # In the order that they were asked in, each with whether the user was told.
        self._asked: defaultdict[str, dict[Grant, bool]] = defaultdict(dict)
        self._proposed: defaultdict[str, dict[Grant, bool]] = defaultdict(dict)
        self._shown: dict[str, list[Grant]] = {}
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
        async_dispatcher_connect(hass, SIGNAL_FORGOTTEN, self._forget)
        async_on_ignored(hass, "asks_", self._on_ignored)

    @callback
    def async_add(self, domain: str, kind: Kind, value: str) -> None:
        """Note what an integration lacks. What cannot be granted is not offered."""
        asked = self._asked[domain]
        if len(asked) >= MAX_ASKS:
            return
        with suppress(GrantError):
            grant = Grant.checked(kind, value)
            if grant not in asked and not self._is_held(domain, grant):
                asked[grant] = False
                self._follow([grant])

    def _is_held(self, domain: str, grant: Grant) -> bool:
        """Tell a search from a refusal. A child does not know what it is granted."""
        held = self._hass.data[DATA_GRANTS].values(self._group_of(domain), grant.kind)
        return KINDS[grant.kind].rule.covers(self._hass, held, grant.value)

    @callback
    def async_propose(self, domain: str, grants: Iterable[Grant]) -> None:
        """Replace what an integration is expected to need. The values are checked."""
        before = self._proposed[domain]
        self._proposed[domain] = after = {e: before.get(e, False) for e in grants}
        if after != before:
            self._follow(after)

    def _follow(self, grants: Collection[Grant]) -> None:
        """Show the asks soon, and again when what these name comes or goes."""
        if grants and not self._values:
            # Only now, so that a home without asks does not pay for each state.
            self._hass.bus.async_listen(
                EVENT_STATE_CHANGED, self._on_state, self._comes_or_goes
            )
        self._values.update(each.value for each in grants)
        self._later.async_schedule_call()

    @callback
    def async_drop(self, domain: str, kind: Kind, value: str) -> None:
        """Take back an ask that another grant has made needless."""
        if (grant := Grant(kind, value)) in self._asked[domain]:
            del self._asked[domain][grant]
            self._later.async_schedule_call()

    def open(self, domain: str) -> list[Grant]:
        """Return the first of what waits for an answer: refusals, then proposals."""
        if not (group := self._group_of(domain)):
            return []
        wanted = self._asked.get(domain, {}) | self._proposed.get(domain, {})
        return list(
            islice(worth_asking(self._hass, domain, group, wanted), MAX_ASKS_SHOWN)
        )

    def is_refused(self, domain: str, grant: Grant) -> bool:
        """Return whether an integration has met a refusal for lack of a grant."""
        return grant in self._asked.get(domain, ())

    def in_markdown(self, domain: str, grants: Collection[Grant]) -> str:
        """Return some of an integration's asks as lists, each with its warning."""
        hass, parts = self._hass, []
        for heading, is_refused in (("asks.refused", True), ("asks.needed", False)):
            if lines := [
                _line(hass, each)
                for each in grants
                if self.is_refused(domain, each) == is_refused
            ]:
                parts += [Phrase(heading).in_words(hass), "\n".join(lines)]
        return "\n\n".join(parts)

    @callback
    def async_show_again(self) -> None:
        """Show what is still open, once the end of a fix flow has deleted its issue."""
        self._later.async_schedule_call()

    @callback
    def _on_ignored(self, domain: str) -> None:
        ir.async_delete_issue(self._hass, DOMAIN, f"asks_{domain}")
        self._hass.data[DATA_GRANTS].async_decline(domain, self._shown.get(domain, ()))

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
            and not self._hass.config_entries.async_has_entries(entry.domain)
        ):
            self._forget(entry.domain)

    @callback
    def _forget(self, domain: str) -> None:
        if any([self._asked.pop(domain, None), self._proposed.pop(domain, None)]):
            self._show(domain)

    @callback
    def _show_all(self) -> None:
        for domain in [*(self._asked | self._proposed)]:
            self._show(domain)

    def _show(self, domain: str) -> None:
        hass, issue_id = self._hass, f"asks_{domain}"
        before = self._shown.get(domain, [])
        grants = self._shown[domain] = self.open(domain)
        if grants:
            text = self.in_markdown(domain, grants)
            async_raise_issue(
                hass,
                "asks",
                {"integration": domain, "asks": text},
                issue_id=issue_id,
                data={"integration": domain},
                is_fixable=True,
                issue_domain=domain,
            )
        else:
            ir.async_delete_issue(hass, DOMAIN, issue_id)
            persistent_notification.async_dismiss(hass, f"{DOMAIN}_{issue_id}")
        refused = _newly_told(self._asked[domain], grants)
        if _newly_told(self._proposed[domain], grants) or refused:
            persistent_notification.async_create(
                hass,
                Phrase("asks.message", {"asks": text}).in_words(hass),
                Phrase("asks.title", {"integration": domain}).in_words(hass),
                f"{DOMAIN}_{issue_id}",
            )
        if refused:
            data = {"integration": domain, "asks": as_lists(refused)}
            hass.bus.async_fire(EVENT_REFUSED, data)
        if refused or grants != before:
            async_dispatcher_send(hass, SIGNAL_ASKS, domain)


def _newly_told(is_told: dict[Grant, bool], shown: Iterable[Grant]) -> list[Grant]:
    """Note that the user is told of what is shown, and return what is news."""
    new = [each for each in shown if is_told.get(each) is False]
    is_told.update(dict.fromkeys(new, True))
    return new
