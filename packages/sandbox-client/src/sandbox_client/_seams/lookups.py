"""Where an integration looks for another component's objects.

A look-up that finds nothing leaves no trace, and the feature behind it is just gone.
"""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_component import EntityComponent

from sandbox_protocol.seams import intercept

_NOTHING: Any = object()


class Observer(Protocol):
    """Hears of each look-up that finds nothing."""

    def on_missing_key(self, key: object, is_needed: bool) -> None:
        """Note a key of `hass.data`. If it is needed, the caller gets a KeyError."""

    def on_missing_entity(self, domain: str, entity_id: str) -> object:
        """Return what is to stand for an entity that a component lacks, if anything."""


class _Data(dict[Any, Any]):
    """Leaves `data[key]`, by far the most used, to the dictionary's own code."""

    __slots__ = ("observer",)
    observer: Observer

    def __missing__(self, key: object) -> Any:
        self.observer.on_missing_key(key, True)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        if not (is_there := dict.__contains__(self, key)):
            self.observer.on_missing_key(key, False)
        return is_there

    def get(self, key: object, default: Any = None, /) -> Any:
        if (value := dict.get(self, key, _NOTHING)) is not _NOTHING:
            return value
        self.observer.on_missing_key(key, False)
        return default


def open_lookups(hass: HomeAssistant, observer: Observer) -> None:
    """Tell an observer what is looked for in vain. Nothing may hold `hass.data` yet."""
    data: Any = _Data(hass.data)
    data.observer = observer
    hass.data = data
    intercept(EntityComponent, "get_entity", _get_entity)
    EntityComponent.entities = property(_entities)  # type: ignore[assignment,method-assign]


def _entities(component: EntityComponent[Any]) -> Iterable[object]:
    """Return a domain's entities, among which those of other processes are missing."""
    if isinstance(data := component.hass.data, _Data):
        data.observer.on_missing_key(component.domain, False)
    return component._entities.values()


def _get_entity(
    original: Callable[..., object], component: EntityComponent[Any], entity_id: str
) -> object:
    entity, data = original(component, entity_id), component.hass.data
    if entity is None and isinstance(data, _Data):
        return data.observer.on_missing_entity(component.domain, entity_id)
    return entity
