"""Turns the addresses that a user has given an integration into grants.

Most lead elsewhere, and need none. A name that does not resolve waits in a store until
it does, since an add-on may start after Home Assistant.
"""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
import logging
from typing import Any, Final

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
)
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.storage import Store
from homeassistant.util.hass_dict import HassKey
from homeassistant.util.json import json_loads

from sandbox_protocol.network import Zone
from sandbox_protocol.tables.grants import Kind

from ...model.const import MAIN
from ...model.errors import GrantError
from ...model.folders import GroupFolders
from ...model.limits import MAX_LOOK_UPS
from ..grants.kinds import Grant
from ..grants.store import DATA_GRANTS, SIGNAL_FORGOTTEN
from ..inventory import Inventory
from .dialogs import FlowAddresses
from .fields import held_by, held_in, is_among, targets_in
from .landmarks import async_guard_at, is_add_on_name, is_terminal
from .resolver import Resolver, resolver_of
from .targets import Target

_LOGGER = logging.getLogger(__name__)

DATA_GIVEN: HassKey[GivenAddresses] = HassKey("sandbox.addresses")

_KEY: Final = "sandbox.addresses"
_VERSION: Final = 1

# Where a built-in integration keeps an add-on's address that is in none of its entries.
_IN_STORES: Final = {"esphome": "esphome.dashboard"}


class GivenAddresses:
    """What is open on this machine, besides the grants and the YAML."""

    def __init__(self, hass: HomeAssistant, inventory: Inventory) -> None:
        """Start with none."""
        self._hass = hass
        self._inventory = inventory
        self._store = Store[dict[str, Any]](hass, _VERSION, _KEY, atomic_writes=True)
        self.dialogs: set[FlowAddresses] = set()
        # Those whose entries a child may have written to.
        self._sandboxed: set[str] = set()
        self._waiting: dict[str, set[Target]] = {}
        self._placed_before = set(inventory.stored_groups())
        self._admitted: set[str] = set()
        self._is_saved = True
        self._saving = asyncio.Lock()
        self._turns = asyncio.Semaphore(MAX_LOOK_UPS)
        self._settling: set[tuple[str, Target]] = set()
        self.resolvers: dict[str, Callable[[], Resolver | None]] = {}
        """What gives that of an integration's machine, or None while that is away."""

    async def async_load(self) -> None:
        """Read the store, and make this known."""
        hass, inventory = self._hass, self._inventory
        if stored := await self._store.async_load():
            try:
                self._sandboxed = set(stored["sandboxed"])
                for domain, values in stored["waiting"].items():
                    self._waiting[domain] = set(map(Target.parse, values))
            except (AttributeError, LookupError, TypeError, ValueError) as err:
                _LOGGER.error("%s is damaged: %r", self._store.path, err)
                self._sandboxed |= self._placed_before
        on_main = {k for k, v in inventory.stored_groups().items() if v == MAIN}
        if moved := self._sandboxed & {*on_main, *inventory.released}:
            self._sandboxed -= moved
            await self._store.async_save(self._as_stored())
        hass.data[DATA_GIVEN] = self
        async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry)
        async_dispatcher_connect(hass, SIGNAL_FORGOTTEN, self._forget)

    def _as_stored(self) -> dict[str, Any]:
        waiting = {k: sorted(map(str, v)) for k, v in self._waiting.items() if v}
        return {"sandboxed": sorted(self._sandboxed), "waiting": waiting}

    def of(self, domains: Collection[str]) -> set[Target]:
        """Return what these integrations have, and is no grant yet."""
        return set().union(
            *(self._waiting.get(each, ()) for each in domains),
            *(each.targets for each in self.dialogs if each.domain in domains),
        )

    def is_in_use(self, domain: str) -> bool:
        """Return whether a user has set an integration up, or waits in its dialog."""
        return (
            domain in self._inventory.in_yaml
            or self._hass.config_entries.async_has_entries(domain, include_ignore=False)
            or any(e.domain == domain and e.is_listening for e in self.dialogs)
        )

    async def async_admit(self, domain: str, in_yaml: Iterable[Target]) -> None:
        """Get ready for a child to host an integration.

        The first time, it keeps what it has used while nothing was closed to it. No
        child can have written that, and none will before this is on record.
        """
        if domain in self._admitted:
            return
        stored = set[Target]()
        if domain in _IN_STORES and domain not in self._sandboxed:
            stored = await self._hass.async_add_executor_job(self._in_store, domain)
        if domain not in self._sandboxed:
            self._sandboxed.add(domain)
            held = held_by(self._hass, domain, limit=None) | stored
            if domain in self._placed_before:
                held.update(e for e in map(_widened, in_yaml) if e.port is None)
            self._waiting.setdefault(domain, set()).update(map(_widened, held))
            self._is_saved = False
        async with self._saving:
            if not self._is_saved:
                self._is_saved = True
                await asyncio.shield(self._store.async_save(self._as_stored()))
        self._admitted.add(domain)
        self.async_settle(domain)

    def _in_store(self, domain: str) -> set[Target]:
        """Return what a store names, unless custom code may have written that."""
        inventory = self._inventory
        group = inventory.stored_groups().get(domain)
        if group and inventory.rights(domain, ()):
            stores = GroupFolders(inventory.config_dir, group).stores
            with suppress(OSError, ValueError):
                return targets_in(json_loads(stores.read(_IN_STORES[domain]) or b"{}"))
        return set()

    @callback
    def async_keep(self, domain: str, targets: Collection[Target]) -> None:
        """Keep open those of these that are on this machine."""
        if targets:
            self._waiting.setdefault(domain, set()).update(targets)
            self._store.async_delay_save(self._as_stored)
            self.async_settle(domain)

    @callback
    def async_end(self, dialog: FlowAddresses) -> None:
        """Close what a flow has opened, and what the user has replaced in it."""
        self.dialogs.discard(dialog)
        if dialog.held_before:
            self._release(dialog.domain, dialog.held_before, but=dialog.targets)

    def _release(
        self, domain: str, before: Collection[Target], but: Collection[Target] = ()
    ) -> None:
        """Close those of an integration's former addresses that no entry holds now."""
        grants, held = self._hass.data[DATA_GRANTS], held_by(self._hass, domain, None)
        granted = map(Target.parse, grants.values([domain], Kind.CONNECT_LOCAL))
        waiting = self._waiting.get(domain, set())
        if gone := {
            each
            for each in (*granted, *waiting)
            if is_among(each, before) and not is_among(each, held) and each not in but
        }:
            waiting -= gone
            self._store.async_delay_save(self._as_stored)
            ended = [Grant(Kind.CONNECT_LOCAL, str(each)) for each in gone]
            grants.async_change(domain, remove=ended)

    @callback
    def async_settle(self, domain: str) -> None:
        """Have each waiting address granted or forgotten, if it resolves."""
        for target in list(self._waiting.get(domain, ())):
            if (domain, target) not in self._settling:
                self._settling.add((domain, target))
                self._hass.async_create_background_task(
                    self._async_settle(domain, target), "sandbox address"
                )

    async def _async_settle(self, domain: str, target: Target) -> None:
        try:
            is_local = await self._async_is_local(domain, target)
            if is_local is None or target not in self._waiting.get(domain, ()):
                return
            self._waiting[domain].remove(target)
            if is_local:
                grants = self._hass.data[DATA_GRANTS]
                with suppress(GrantError):
                    grant = Grant.checked(Kind.CONNECT_LOCAL, str(target))
                    grants.async_change(domain, add=[grant])
                await grants.async_save()
            self._store.async_delay_save(self._as_stored)
        finally:
            self._settling.remove((domain, target))

    async def _async_is_local(self, domain: str, target: Target) -> bool | None:
        """Return whether a grant would open anything, if that can be told yet."""
        if is_add_on_name(target.host):
            return True
        where = self.resolvers.get(domain)
        if (resolver := where() if where else resolver_of(self._hass)) is None:
            return None
        zones = await resolver.async_resolve_fully(target.host, self._turns)
        for address, zone in zones.items():
            if zone is Zone.MACHINE and not await async_guard_at(
                resolver, address, target.port or 0
            ):
                return True
        return False if zones else None

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if change is not ConfigEntryChange.REMOVED:
            return
        entries = self._hass.config_entries
        if entries.async_has_entries(entry.domain, include_ignore=False):
            self._release(entry.domain, held_in([entry]))
        else:
            self._forget(entry.domain)

    @callback
    def _forget(self, domain: str) -> None:
        if self._waiting.get(domain):
            del self._waiting[domain]
            self._store.async_delay_save(self._as_stored)


def _widened(target: Target) -> Target:
    """Return all of an add-on, which may have a second port that no entry names."""
    is_add_on = is_add_on_name(target.host) and not is_terminal(target)
    return target._replace(port=None) if is_add_on else target
