"""The grants of a running home, which follow what they name."""

from collections.abc import Collection, Iterable
import logging
from typing import Any

from homeassistant.core import Event, HomeAssistant, callback
from homeassistant.helpers import (
    area_registry as ar,
    entity_registry as er,
    label_registry as lr,
)
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.signal_type import SignalType

from sandbox_protocol.tables.grants import Kind

from ...model.stores import GrowingStore
from ...util.disk import DAMAGE
from ..forgetting import Forgetter
from ..inventory import Inventory
from ..owners import owner_of
from .book import KEY, VERSION, GrantRecords
from .kinds import SCOPED, Grant

_LOGGER = logging.getLogger(__name__)

DATA_GRANTS: HassKey[Grants] = HassKey("sandbox.grants")
SIGNAL_GRANTS: SignalType[str] = SignalType("sandbox.grants")
"""An integration's grants have changed."""
SIGNAL_FORGOTTEN: SignalType[str] = SignalType("sandbox.grants.forgotten")
"""An integration is gone, and its grants with it."""


class Grants:
    """Keeps the book, saves it, and tells of each change."""

    def __init__(self, hass: HomeAssistant, inventory: Inventory) -> None:
        """Start with none."""
        self._hass = hass
        self._inventory = inventory
        self._store = GrowingStore(hass, VERSION, KEY, atomic_writes=True)
        self.book = GrantRecords()

    async def async_load(self) -> None:
        """Read the grants, and make them known."""
        hass = self._hass
        stored = await self._store.async_load()
        try:
            self.book = GrantRecords.from_stored(stored)
        except DAMAGE as err:
            _LOGGER.error(
                "%s is damaged, so nothing is granted: %r", self._store.path, err
            )
        hass.data[DATA_GRANTS] = self
        hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_row_updated)
        hass.bus.async_listen(ar.EVENT_AREA_REGISTRY_UPDATED, self._on_record_updated)
        hass.bus.async_listen(lr.EVENT_LABEL_REGISTRY_UPDATED, self._on_record_updated)
        self.forgetter = Forgetter(
            hass,
            self._inventory,
            self.book.seen,
            self.book.domains,
            self._forget,
            self._save_soon,
        )
        await self.forgetter.async_start()

    def standing(self, domain: str, beside: Collection[str] = ()) -> frozenset[Grant]:
        """Return what a built-in integration has unasked, unless the user said no."""
        rights = self._inventory.rights(domain, beside)
        listed = (Grant(kind, each) for kind in rights for each in rights[kind])
        return frozenset(listed) - self.book.declined_of(domain)

    def held(self, domain: str, beside: Collection[str] = ()) -> frozenset[Grant]:
        """Return all that an integration has, from the user or unasked."""
        return self.book.of(domain) | self.standing(domain, beside)

    def values(self, domains: Iterable[str], kind: Kind) -> frozenset[str]:
        """Return the values of one kind that any of these integrations has."""
        group = list(domains)
        return frozenset(
            grant.value
            for domain in group
            for grant in self.held(domain, group)
            if grant.kind is kind
        )

    @callback
    def async_change(
        self, domain: str, add: Collection[Grant] = (), remove: Collection[Grant] = ()
    ) -> None:
        """Give and withdraw grants. They hold at once, and are saved in a moment."""
        if self.book.change(domain, add, remove):
            self._changed(domain)

    @callback
    def async_decline(self, domain: str, grants: Collection[Grant]) -> None:
        """Stop offering these. They can still be given."""
        if grants:
            self.book.decline(domain, grants)
            self._changed(domain)

    async def async_save(self) -> None:
        """Save now, so that no loss of power undoes what a user has been told."""
        await self._store.async_save(self.book.as_stored())

    def _forget(self, domain: str) -> None:
        self.book.forget(domain)
        self._changed(domain)
        async_dispatcher_send(self._hass, SIGNAL_FORGOTTEN, domain)

    def _changed(self, domain: str) -> None:
        self.forgetter.async_note(domain)
        self._save_soon()
        async_dispatcher_send(self._hass, SIGNAL_GRANTS, domain)

    def _save_soon(self) -> None:
        self._store.async_delay_save(self.book.as_stored)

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
        named = {Grant(kind, old) for kind in SCOPED}
        for domain, grants in list(self.book.items()):
            if not (held := grants & named):
                continue
            # A child can rename its own entities, and must not steer a grant so.
            group = (domain, *self._inventory.neighbours(domain))
            if new and owner_of(self._hass, new) not in group:
                self.async_change(domain, [Grant(e.kind, new) for e in held], held)
            else:
                self.async_change(domain, remove=held)
