"""Which integrations an admin has let into the frontend.

A script there acts as whoever has the page open, so it equals admin access.
"""

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)
from homeassistant.helpers.storage import Store
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

DATA_CONSENT: HassKey[Consent] = HassKey("sandbox.consent")
SIGNAL_CONSENT: SignalType[str] = SignalType("sandbox.consent")


class Consent:
    """The stored answers. One lasts until its integration's last entry is deleted."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start with none."""
        self._hass = hass
        self._store = Store[dict[str, list[str]]](hass, 1, "sandbox.consent")
        self.domains: set[str] = set()

    async def async_load(self) -> None:
        """Read the answers, and make them known."""
        self.domains = set((await self._store.async_load() or {}).get("frontend", ()))
        self._hass.data[DATA_CONSENT] = self
        async_dispatcher_connect(
            self._hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry_changed
        )

    @callback
    def async_set(self, domain: str, allowed: bool) -> None:
        """Give or withdraw consent."""
        self.domains = self.domains | {domain} if allowed else self.domains - {domain}
        self._store.async_delay_save(lambda: {"frontend": sorted(self.domains)})
        async_dispatcher_send(self._hass, SIGNAL_CONSENT, domain)

    @callback
    def _on_entry_changed(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if (
            change is ConfigEntryChange.REMOVED
            and entry.domain in self.domains
            and not self._hass.config_entries.async_has_entries(entry.domain)
        ):
            self.async_set(entry.domain, False)
