"""New rows that are asked of main, and are not made here only to be replaced.

That is for the entities of a long list, which wait for main's answer anyway. Whoever
looks for such a row in the meantime finds one, since it is then made after all.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from homeassistant.const import EntityCategory
from homeassistant.helpers import entity_registry as er

from sandbox_protocol.tables.fields import NEW_ROW

from ...ha.entities import foreseen_options
from ...ha.releases import Undefined

type Key = tuple[str, str, str]


class RowOrders:
    """Stands for the registry while Home Assistant adds an entity."""

    def __init__(
        self, registry: er.EntityRegistry, send: Callable[[Key, dict[str, Any]], bool]
    ) -> None:
        """Order rows through `send`, which returns whether it could."""
        self.open: dict[Key, dict[str, Any]] = {}
        """The fields of each row that main has yet to answer."""
        self._registry = registry
        self._send = send
        self._unmade: dict[Key, Callable[[], object]] = {}
        self._find = registry.async_get_entity_id
        vars(registry)["async_get_entity_id"] = self.async_get_entity_id

    def __getattr__(self, name: str) -> Any:
        """Leave all else to the registry."""
        return getattr(self._registry, name)

    def close(self, key: Key) -> dict[str, Any] | None:
        """Note main's answer about a row, and return its fields if it was ordered."""
        self._unmade.pop(key, None)
        return self.open.pop(key, None)

    def async_get_entity_id(
        self, domain: str, platform: str, unique_id: str
    ) -> str | None:
        """Return the id of a row, which is provisional if the row is on order."""
        if make := self._unmade.pop((domain, platform, unique_id), None):
            make()
        return self._find(domain, platform, unique_id)

    def async_get_or_create(
        self, domain: str, platform: str, unique_id: str, **given: Any
    ) -> Any:
        """Order a row that is new, enabled and valid. Get or create any other."""
        key, registry = (domain, platform, unique_id), self._registry
        make = partial(registry.async_get_or_create, *key, **given)
        entry = given["config_entry"]
        if (
            type(unique_id) is not str
            or registry.entities.get_entity_id(key)
            or key in registry.deleted_entities
            or given["disabled_by"] not in (None, Undefined)
            or (entry and entry.pref_disable_new_entities)
            or not isinstance(given["entity_category"], EntityCategory | None)
        ):
            return make()
        given["config_entry_id"] = entry and entry.entry_id
        given["options"] = foreseen_options(given["get_initial_options"])
        fields = {
            name: value
            for name in NEW_ROW
            if (value := given[name]) is not None and value is not Undefined
        }
        if not self._send(key, fields):
            return make()
        self.open[key], self._unmade[key] = fields, make
        return _OrderedRow(key, make)


class _OrderedRow:
    """What an entity has for its row until main answers."""

    __slots__ = ("_make", "domain", "entity_id", "platform", "unique_id")

    disabled = False

    def __init__(self, key: Key, make: Callable[[], er.RegistryEntry]) -> None:
        self.domain, self.platform, self.unique_id = key
        # No entity can have this id, and it says which one is meant in an error.
        self.entity_id = f"{self.domain}.({self.unique_id})"
        self._make = make

    def __getattr__(self, name: str) -> Any:
        return getattr(self._make(), name)
