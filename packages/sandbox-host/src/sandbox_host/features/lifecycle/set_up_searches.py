"""Sets an entry up again once it may see what its set-up searched for in vain.

A state or an action that is allowed later is there when it is next wanted. But a search
of a registry or for a file is made once, and such a set-up has only seemed to succeed.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
)
from homeassistant.const import EVENT_HOMEASSISTANT_STARTED
from homeassistant.core import CoreState, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol.tables.grants import Kind

from ...access.grants.asks import giving_more, worth_asking
from ...access.grants.kinds import Grant
from ...model.errors import GrantError
from ...model.limits import MAX_ASKS, MAX_ASKS_SHOWN, SET_UP_SEARCH_SECONDS
from ..base import Feature
from ..hosted import HostedIntegration

# Parts of an integration, beside the ids of its entries.
_ITSELF, _ANY_ENTRY = "", "*"


class SetUpSearches(Feature):
    """Remembers the grants that the searches of each set-up lacked."""

    def register(self) -> None:
        """Follow the set-ups."""
        self._lacked: set[tuple[str, str, Grant]] = set()
        """Each with its integration, and the part of that which lacked it."""
        self._in_async_setup: list[str] = []
        self._watchers: dict[object, tuple[str, set[Grant]]] = {}
        self._until = monotonic() + SET_UP_SEARCH_SECONDS
        self.listen(EVENT_HOMEASSISTANT_STARTED, self._prolong)
        self.subscriptions.append(
            async_dispatcher_connect(
                self.hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry
            )
        )

    def _prolong(self, _: object = None) -> None:
        self._until = monotonic() + SET_UP_SEARCH_SECONDS

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if entry.domain in self.integrations and (
            entry.state is ConfigEntryState.SETUP_IN_PROGRESS
        ):
            self._prolong()

    def note(self, domain: str, kind: Kind, value: str) -> None:
        """Note a search, if it has missed something."""
        with suppress(GrantError):
            grant = Grant.checked(kind, value)
            for watched, lacked in self._watchers.values():
                # Whether a file is worth asking for is known only later.
                is_told = watched == domain and kind is not Kind.FILES
                if is_told and len(lacked) < MAX_ASKS_SHOWN:
                    lacked.update(
                        worth_asking(self.hass, domain, self.integrations, [grant])
                    )
            if parts := self._under_way(domain):
                self._remember(domain, grant, parts)
            elif monotonic() < self._until or self.hass.state is not CoreState.running:
                self._remember(domain, grant, [_ANY_ENTRY])

    def ask(self, domain: str, kind: Kind, value: str) -> None:
        """Ask for what main has refused, and a set-up is likely to want only once."""
        self.authority.ask(domain, kind, value)
        if parts := self._under_way(domain):
            with suppress(GrantError):
                self._remember(domain, Grant.checked(kind, value), parts)

    def note_loss(self, domain: str, kind: Kind, value: str) -> None:
        """Note that something which a set-up had got has ended with its grant."""
        self._remember(domain, Grant(kind, value), [_ANY_ENTRY])

    def _under_way(self, domain: str) -> list[str]:
        """Return the parts of an integration that are being set up."""
        if domain in self._in_async_setup:
            return [_ITSELF]
        entries = self._entries(domain, ConfigEntryState.SETUP_IN_PROGRESS)
        return [each.entry_id for each in entries]

    def _remember(self, domain: str, grant: Grant, parts: list[str]) -> None:
        """What is declined counts too, since the user may think again."""
        if len(self._lacked) < MAX_ASKS:
            for each in giving_more(self.hass, self.integrations, [grant]):
                self._lacked.update((domain, part, each) for part in parts)

    @contextmanager
    def setting_up(self, domain: str) -> Iterator[None]:
        """Note that an integration's `async_setup` runs."""
        self._in_async_setup.append(domain)
        try:
            yield
        finally:
            self._in_async_setup.remove(domain)

    @contextmanager
    def watching(self, hosted: HostedIntegration) -> Iterator[set[Grant]]:
        """Collect what an integration's searches lack, as during a flow's step."""
        lacked = set[Grant]()
        self._watchers[key := object()] = (hosted.domain, lacked)
        try:
            yield lacked
        finally:
            del self._watchers[key]

    def grants_changed(self) -> None:
        """Reload the integrations whose searches would now find more."""
        met = {each for each in self._lacked if self.authority.allows(*each[2])}
        self._lacked -= met
        if met:
            # By then the other features have sent what is granted.
            self.hass.loop.call_soon(self._repeat, {each[:2] for each in met})

    def _repeat(self, parts: set[tuple[str, str]]) -> None:
        due, needs_process = set[str](), False
        for domain, part in parts:
            is_fixed = part == _ITSELF
            for entry in self._entries(domain, ConfigEntryState.LOADED):
                if not entry.supports_unload:
                    is_fixed |= part == entry.entry_id
                elif part in (entry.entry_id, _ITSELF, _ANY_ENTRY):
                    due.add(entry.entry_id)
            needs_process |= is_fixed and bool(self.integrations[domain].custom_folder)
        # A grant that comes from a dialog must not end that dialog.
        if needs_process and not self._watchers:
            self.group.restart()
        else:
            for entry_id in due:
                self.hass.config_entries.async_schedule_reload(entry_id)

    def _entries(self, domain: str, state: ConfigEntryState) -> list[ConfigEntry]:
        entries = self.hass.config_entries.async_entries(domain)
        return [each for each in entries if each.state is state]
