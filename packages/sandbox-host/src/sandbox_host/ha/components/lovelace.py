"""The dashboards, and the list of resources that they load.

`lovelace` offers both only through `hass.data`, and a list from YAML has no ids or
methods.
"""

from collections.abc import Callable
from typing import Any, Final

from homeassistant.core import HomeAssistant

LOVELACE: Final = "lovelace"


class ResourceList:
    """A stored list."""

    is_yaml = False

    def __init__(self, collection: Any) -> None:
        """Take the collection that is current."""
        self._collection = collection

    async def async_load(self, on_change: Callable[[], None]) -> None:
        """Have the list read if it is not yet, and hear of each later change."""

        async def async_changed(_: object) -> None:
            on_change()

        await self._collection.async_get_info()
        if not self.is_yaml:
            self._collection.async_add_change_set_listener(async_changed)

    def items(self) -> dict[str, dict[str, Any]]:
        """Return the resources by id."""
        return {each["id"]: each for each in self._collection.async_items()}

    async def async_put(self, item_id: str | None, url: str, kind: str) -> str:
        """Change a resource, or without an id add one. Return its id."""
        fields = {"url": url, "res_type": kind}
        if item_id is None:
            return str((await self._collection.async_create_item(fields))["id"])
        await self._collection.async_update_item(item_id, fields)
        return item_id

    async def async_remove(self, item_id: str) -> None:
        """Remove a resource."""
        await self._collection.async_delete_item(item_id)


class _YamlList(ResourceList):
    is_yaml = True

    def items(self) -> dict[str, dict[str, Any]]:
        return {_id_of(each): each for each in self._collection.async_items()}

    async def async_put(self, item_id: str | None, url: str, kind: str) -> str:
        if item_id is None:
            self._collection.data.append(item := {"type": kind, "url": url})
            return _id_of(item)
        self.items()[item_id].update(type=kind, url=url)
        return item_id

    async def async_remove(self, item_id: str) -> None:
        data = self._collection.data
        data[:] = [each for each in data if _id_of(each) != item_id]


def _id_of(item: dict[str, Any]) -> str:
    """Return what stays of a resource when only its version changes."""
    return str(item.get("url")).partition("?")[0]


def resource_list(hass: HomeAssistant) -> ResourceList | None:
    """Return the list, if the home runs dashboards."""
    if (data := hass.data.get(LOVELACE)) is None:
        return None
    return (_YamlList if data.resource_mode == "yaml" else ResourceList)(data.resources)


def dashboards_of(hass: HomeAssistant) -> dict[str | None, Any] | None:
    """Return the dashboards by their path, if the home runs any."""
    data = hass.data.get(LOVELACE)
    return None if data is None else data.dashboards
