"""Home Assistant's collections of dashboard resources, kept by main.

They are subclasses, since integrations tell the two modes apart by the class.
"""

from typing import Any, Protocol, cast

from homeassistant.components.lovelace.resources import (
    ResourceStorageCollection,
    ResourceYAMLCollection,
)
from homeassistant.core import HomeAssistant
from homeassistant.helpers.collection import DictStorageCollection

from sandbox_protocol.messages.web import resources_pb2 as pb

type _Item = dict[str, Any]


class _Main(Protocol):
    hass: HomeAssistant
    mains: pb.Resources

    def writer(self) -> str: ...

    async def async_load(self) -> None: ...

    async def async_write(
        self, integration: str, item: _Item, *, removed: bool = False
    ) -> None: ...


class _NoStore:
    def __init__(self, hass: HomeAssistant) -> None:
        self.hass = hass

    def async_delay_save(self, *_: object) -> None:
        """Do nothing: main saves."""


class StoredResources(ResourceStorageCollection):
    """Validates as usual, and then passes each change to main."""

    def __init__(self, main: _Main) -> None:
        """Start empty."""
        # The direct base would make a store, which counts as reaching for main's file.
        DictStorageCollection.__init__(self, cast(Any, _NoStore(main.hass)))
        self._main = main

    def show(self, mains: pb.Resources) -> None:
        """Take main's list."""
        self.loaded = mains.is_loaded
        self.data = {
            e.id: {"id": e.id, "url": e.url, "type": e.type} for e in mains.items
        }

    async def async_load(self) -> None:
        """Wait for main's list."""
        await self._main.async_load()

    async def async_get_info(self) -> dict[str, int]:
        """Return how many resources the home has."""
        own = (await super().async_get_info())["resources"]
        return {"resources": own + self._main.mains.others}

    async def async_create_item(self, data: _Item) -> _Item:
        """Add a resource."""
        writer = self._main.writer()
        item = await super().async_create_item(data)
        await self._main.async_write(writer, item)
        return item

    async def async_update_item(self, item_id: str, updates: _Item) -> _Item:
        """Change a resource."""
        writer = self._main.writer()
        item = await super().async_update_item(item_id, updates)
        await self._main.async_write(writer, item)
        return item

    async def async_delete_item(self, item_id: str) -> None:
        """Remove a resource."""
        writer, item = self._main.writer(), self.data.get(item_id, {"id": item_id})
        await super().async_delete_item(item_id)
        await self._main.async_write(writer, item, removed=True)


class YamlResources(ResourceYAMLCollection):
    """Has no methods to write with, so integrations change its list in place."""

    def __init__(self, main: _Main) -> None:
        """Start empty."""
        super().__init__(_YamlItems(main))
        self._main = main

    def show(self, mains: pb.Resources) -> None:
        """Take main's list."""
        self.data[:] = [
            _YamlItem(self._main, each.id, type=each.type, url=each.url)
            for each in mains.items
        ]

    async def async_get_info(self) -> dict[str, int]:
        """Return how many resources the home has."""
        return {"resources": len(self.data) + self._main.mains.others}


class _YamlItem(dict[str, Any]):
    def __init__(self, main: _Main, item_id: str, /, **fields: Any) -> None:
        super().__init__(fields)
        self._main = main
        self._id = item_id

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def update(self, *args: Any, **fields: Any) -> None:
        super().update(*args, **fields)
        self.write()

    def write(self, *, removed: bool = False) -> None:
        main, item = self._main, {**self, "id": self._id}
        main.hass.async_create_task(
            main.async_write(main.writer(), item, removed=removed)
        )


class _YamlItems(list[_Item]):
    def __init__(self, main: _Main) -> None:
        super().__init__()
        self._main = main

    def __bool__(self) -> bool:
        return bool(len(self) or self._main.mains.others)

    def append(self, item: _Item) -> None:
        super().append(new := _YamlItem(self._main, str(item.get("url")), **item))
        new.write()

    def remove(self, item: _Item) -> None:
        cast(_YamlItem, self.pop(self.index(item))).write(removed=True)
