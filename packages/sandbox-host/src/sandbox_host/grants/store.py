"""The grants of a running home, which follow what they name."""

from collections.abc import Collection, Iterable
import logging
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    SOURCE_IGNORE,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    entity_registry as er,
    label_registry as lr,
)
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)
from homeassistant.helpers.storage import Store
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.tables.grants import Kind

from ..owners import owner_of
from ..placement import Placer
from . import scope
from .book import KEY, VERSION, Book
from .kinds import KINDS, Grant

_LOGGER = logging.getLogger(__name__)

DATA_GRANTS: HassKey[Grants] = HassKey("sandbox.grants")
SIGNAL_GRANTS: SignalType[str] = SignalType("sandbox.grants")
"""An integration's grants have changed."""

_SCOPED = [kind for kind, meaning in KINDS.items() if meaning.rule is scope.RULE]


class Grants:
    """Keeps the book, saves it, and tells of each change."""

    def __init__(self, hass: HomeAssistant, placer: Placer) -> None:
        """Start with none."""
        self._hass = hass
        self._placer = placer
        self._store = Store[dict[str, Any]](hass, VERSION, KEY, atomic_writes=True)
        self.book = Book()

    async def async_load(self) -> None:
        """Read the grants, and make them known."""
        hass = self._hass
        stored = await self._store.async_load()
        try:
            self.book = Book.from_stored(stored)
        except (AttributeError, LookupError, TypeError) as err:
            _LOGGER.error(
                "%s is damaged, so nothing is granted: %r", self._store.path, err
            )
        hass.data[DATA_GRANTS] = self
        hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_row_updated)
        hass.bus.async_listen(ar.EVENT_AREA_REGISTRY_UPDATED, self._on_record_updated)
        hass.bus.async_listen(lr.EVENT_LABEL_REGISTRY_UPDATED, self._on_record_updated)
        async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry)

    def values(self, domains: Iterable[str], kind: Kind) -> frozenset[str]:
        """Return the values of one kind that any of these integrations has."""
        return frozenset(
            grant.value
            for domain in domains
            for grant in self.book.of(domain)
            if grant.kind is kind
        )

    @callback
    def async_change(
        self, domain: str, add: Collection[Grant] = (), remove: Collection[Grant] = ()
    ) -> None:
        """Give and withdraw grants. They hold at once, and are saved in a moment."""
        if self.book.change(domain, add, remove):
            self._store.async_delay_save(self.book.as_stored)
            async_dispatcher_send(self._hass, SIGNAL_GRANTS, domain)

    async def async_save(self) -> None:
        """Save now, so that no loss of power undoes what a user has been told."""
        await self._store.async_save(self.book.as_stored())

    @callback
    def _on_row_updated(self, event: Event[Any]) -> None:
        if old := event.data.get("old_entity_id"):
            self._replace(old, event.data["entity_id"])

    @callback
    def _on_record_updated(self, event: Event[Any]) -> None:
        """Forget an area or a label that is deleted. A new one could get its id."""
        if event.data["action"] == "remove":
            record = "area" if "area_id" in event.data else "label"
            self._replace(f"{record}:{event.data[f'{record}_id']}", None)

    def _replace(self, old: str, new: str | None) -> None:
        named = {Grant(kind, old) for kind in _SCOPED}
        for domain, grants in list(self.book.items()):
            if not (held := grants & named):
                continue
            # A child can rename its own entities, and must not steer a grant so.
            group = (domain, *self._placer.neighbours(domain))
            if new and owner_of(self._hass, new) not in group:
                self.async_change(domain, [Grant(e.kind, new) for e in held], held)
            else:
                self.async_change(domain, remove=held)

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        """End the grants with the last entry. An ignored discovery is none."""
        if (
            change is ConfigEntryChange.REMOVED
            and entry.source != SOURCE_IGNORE
            and entry.domain not in self._placer.in_yaml
            and not self._hass.config_entries.async_has_entries(
                entry.domain, include_ignore=False
            )
        ):
            self.async_change(entry.domain, remove=self.book.of(entry.domain))
