"""Which integrations have set up each Bluetooth device."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    SOURCE_IGNORE,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from ...model.limits import MAX_BLUETOOTH_ADDRESSES
from ...util.strings import strings_in
from .rules import as_address, devices_at


def addresses_in(value: object) -> frozenset[str]:
    """Return the addresses among the values of nested data."""
    found = dict.fromkeys(filter(None, map(as_address, strings_in(value))))
    return frozenset(list(found)[:MAX_BLUETOOTH_ADDRESSES])


class Claims:
    """The addresses that entries name. Many are of other networks, and do no harm."""

    def __init__(
        self, hass: HomeAssistant, on_change: Callable[[str, Collection[str]], None]
    ) -> None:
        """`on_change` gets an integration, and the addresses that it took or left."""
        self._hass = hass
        self._on_change = on_change
        self._by_entry: dict[str, frozenset[str]] = {}
        self._by_address: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def follow(self) -> CALLBACK_TYPE:
        """Read the entries, and each change until the result is called."""
        for entry in self._hass.config_entries.async_entries():
            self._read(entry, ConfigEntryChange.ADDED)
        return async_dispatcher_connect(
            self._hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry
        )

    def of(self, domain: str) -> set[str]:
        """Return the addresses in an integration's entries."""
        return {each for each, named in self._by_address.items() if domain in named}

    def owners(self, address: str) -> set[str]:
        """Return the integrations that have an entry or a device with an address."""
        get_entry = self._hass.config_entries.async_get_entry
        entries = (
            get_entry(e.config_entry_id) for e in devices_at(self._hass, address)
        )
        return {*self._by_address.get(address, ()), *(e.domain for e in entries if e)}

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if changed := self._read(entry, change):
            self._on_change(entry.domain, changed)

    def _read(self, entry: ConfigEntry, change: ConfigEntryChange) -> frozenset[str]:
        before, after = (
            self._by_entry.pop(entry.entry_id, frozenset()),
            frozenset[str](),
        )
        if change is not ConfigEntryChange.REMOVED and entry.source != SOURCE_IGNORE:
            parts = [(each.unique_id, each.data) for each in entry.subentries.values()]
            after = addresses_in((entry.unique_id, entry.data, entry.options, parts))
        if after:
            self._by_entry[entry.entry_id] = after
        for address in before ^ after:
            named = self._by_address[address]
            named += Counter({entry.domain: 1 if address in after else -1})
            if not named:
                del self._by_address[address]
        return before ^ after
