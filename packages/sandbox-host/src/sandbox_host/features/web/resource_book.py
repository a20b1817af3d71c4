"""The dashboard resources that sandboxed integrations have added.

One is in Home Assistant's own list only while its integration has consent. The book
remembers it either way, and so takes out nothing that anyone else has put there.
"""

import asyncio
from collections import defaultdict
from dataclasses import asdict, dataclass
import logging
from typing import Any, Final

from homeassistant.core import HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)
from homeassistant.helpers.singleton import singleton
from homeassistant.setup import async_when_setup
from homeassistant.util.signal_type import SignalType

from ...access.consent import SIGNAL_CONSENT
from ...ha.components.lovelace import LOVELACE, ResourceList, resource_list
from ...model.stores import GrowingStore
from ...util.disk import DAMAGE
from .script_consent import has_consent
from .web_names import path_on_main

_LOGGER = logging.getLogger(__name__)

KEY: Final = "sandbox.resources"
VERSION: Final = 1

SIGNAL_RESOURCES: SignalType[()] = SignalType(KEY)


@dataclass(slots=True)
class Added:
    """One resource, as its integration last wrote it."""

    url: str
    type: str
    listed_as: str | None = None
    """Its id in Home Assistant's list, while it is there."""


class ResourceBook:
    """Keeps Home Assistant's list in step with the book and the admin's answers."""

    def __init__(self, hass: HomeAssistant) -> None:
        """Start empty."""
        self._hass = hass
        self._store = GrowingStore(hass, VERSION, KEY, atomic_writes=True)
        self._lock = asyncio.Lock()
        self.added: defaultdict[str, dict[str, Added]] = defaultdict(dict)
        """By integration, and by the id that the integration knows."""
        self.is_loaded = False
        """Whether Home Assistant has read its list."""

    async def async_start(self) -> None:
        """Read the book, and follow the answers."""
        hass = self._hass
        try:
            stored = await self._store.async_load() or {}
            for domain, items in stored.get("added", {}).items():
                self.added[domain] = {k: Added(**v) for k, v in items.items()}
        except (HomeAssistantError, *DAMAGE) as err:
            _LOGGER.error("%s is damaged: %r", self._store.path, err)
        async_dispatcher_connect(hass, SIGNAL_CONSENT, self._async_follow)
        async_when_setup(hass, LOVELACE, self._async_follow)

    def listed(self) -> dict[str, dict[str, Any]]:
        """Return Home Assistant's list by id."""
        resources = resource_list(self._hass)
        return resources.items() if resources else {}

    def is_listed(self, path: str) -> bool:
        """Return whether dashboards load what is at a decoded path."""
        return any(path_on_main(e.get("url")) == path for e in self.listed().values())

    async def async_write(self, domain: str, item_id: str, item: Added | None) -> None:
        """Add one of an integration's resources, change it, or with None remove it."""
        async with self._lock:
            if (resources := await self._async_list()) is None:
                return
            before = self.added[domain].pop(item_id, None)
            listed_as = before.listed_as if before else item_id
            if item and (before or listed_as not in resources.items()):
                self.added[domain][item_id] = item
            if listed_as in resources.items() and has_consent(self._hass, domain):
                if item:
                    item.listed_as = listed_as
                    await resources.async_put(listed_as, item.url, item.type)
                else:
                    await resources.async_remove(listed_as)
            elif before and listed_as in resources.items():
                await resources.async_remove(listed_as)
            await self._async_settle(resources)
            self._save(resources)

    async def async_load(self) -> None:
        """Have Home Assistant read its list, and bring that in step."""
        async with self._lock:
            if resources := await self._async_list():
                await self._async_settle(resources)

    async def _async_follow(self, *_: object) -> None:
        if self.is_loaded or any(self.added.values()):
            await self.async_load()

    async def _async_list(self) -> ResourceList | None:
        if (resources := resource_list(self._hass)) and not self.is_loaded:
            await resources.async_load(self._on_change)
            self.is_loaded = True
        return resources

    @callback
    def _on_change(self) -> None:
        self._hass.async_create_task(self.async_load(), eager_start=False)

    async def _async_settle(self, resources: ResourceList) -> None:
        before = self._as_stored()
        for domain, items in list(self.added.items()):
            for item_id, item in list(items.items()):
                if not await self._async_settle_one(resources, domain, item):
                    del items[item_id]
        if before != self._as_stored():
            self._save(resources)
        async_dispatcher_send(self._hass, SIGNAL_RESOURCES)

    async def _async_settle_one(
        self, resources: ResourceList, domain: str, item: Added
    ) -> bool:
        """Return whether the item is still the book's. The user may have deleted it."""
        listed = resources.items()
        if item.listed_as is None:
            if not has_consent(self._hass, domain):
                return True
            if any(each.get("url") == item.url for each in listed.values()):
                return False
            item.listed_as = await resources.async_put(None, item.url, item.type)
            return True
        if (found := listed.get(item.listed_as)) is None:
            return False
        if path_on_main(found["url"]) != path_on_main(item.url):
            # The user has made it another resource.
            return False
        item.url, item.type = found["url"], found["type"]
        if not has_consent(self._hass, domain):
            await resources.async_remove(item.listed_as)
            item.listed_as = None
        return True

    def _save(self, resources: ResourceList) -> None:
        # What is added to a list from YAML lasts until a restart.
        if not resources.is_yaml:
            self._store.async_delay_save(self._as_stored)

    def _as_stored(self) -> dict[str, Any]:
        return {
            "added": {
                domain: {key: asdict(item) for key, item in items.items()}
                for domain, items in self.added.items()
                if items
            }
        }


@singleton(KEY)
def book_of(hass: HomeAssistant) -> ResourceBook:
    """Return the home's book."""
    return ResourceBook(hass)
