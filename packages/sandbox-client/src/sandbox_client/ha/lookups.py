"""Where an integration looks for another component's objects.

A look-up that finds nothing leaves no trace, and the feature behind it is just gone.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
import sys
from types import FrameType
from typing import Any, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity, entity_platform, target
from homeassistant.helpers.entity_component import EntityComponent
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept
from sandbox_protocol.tables.grants import AREAS

type Watcher = Callable[..., None]
"""Gets the calling frame, and then the arguments of the call."""
type _Sources = Callable[[FrameType, dict[str, Any]], dict[str, Any]]

_NOTHING: Any = object()
_ON_TARGET: HassKey[Watcher] = HassKey("sandbox_client.on_target")
_SOURCES: HassKey[_Sources] = HassKey("sandbox_client.sources")
# A Python function that `intercept` has put in place calls the interceptor.
_INTERCEPTED = 2


class Observer(Protocol):
    """Hears of each look-up that finds nothing."""

    def on_missing_key(self, key: object, is_needed: bool) -> None:
        """Note a key of `hass.data`. If it is needed, the caller gets a KeyError."""

    def on_loop(self, frame: FrameType, domain: str | None) -> None:
        """Note a loop over a domain's entity objects, or else over `hass.data`."""

    def on_missing_platforms(self, frame: FrameType, integration: str) -> None:
        """Note that the entity platforms of an integration were looked for."""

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

    def listing(self, view: Any) -> Any:
        self.observer.on_loop(sys._getframe(2), None)
        return view

    def __iter__(self) -> Any:
        return self.listing(dict.__iter__(self))

    def items(self) -> Any:
        return self.listing(dict.items(self))

    def keys(self) -> Any:
        return self.listing(dict.keys(self))

    def values(self) -> Any:
        return self.listing(dict.values(self))


def open_lookups(hass: HomeAssistant, observer: Observer) -> None:
    """Tell an observer what is looked for in vain. Nothing may hold `hass.data` yet."""
    data: Any = _Data(hass.data)
    data.observer = observer
    hass.data = data
    intercept(EntityComponent, "get_entity", _get_entity)
    intercept(entity_platform, "async_get_platforms", _get_platforms)
    EntityComponent.entities = property(_entities)  # type: ignore[assignment,method-assign]


def _entities(component: EntityComponent[Any]) -> Iterable[object]:
    """Return a domain's entities, among which those of other processes are missing."""
    if isinstance(data := component.hass.data, _Data):
        data.observer.on_loop(sys._getframe(1), component.domain)
    return component._entities.values()


def _get_entity(
    original: Callable[..., object], component: EntityComponent[Any], entity_id: str
) -> object:
    found, data = original(component, entity_id), component.hass.data
    if found is None and isinstance(data, _Data):
        return data.observer.on_missing_entity(component.domain, entity_id)
    return found


def _get_platforms(
    original: Callable[..., list[Any]], hass: HomeAssistant, integration_name: str
) -> list[Any]:
    platforms = original(hass, integration_name)
    if not platforms and isinstance(hass.data, _Data):
        hass.data.observer.on_missing_platforms(
            sys._getframe(_INTERCEPTED), integration_name
        )
    return platforms


def watch_methods(
    instance: object, always: Mapping[str, Watcher], on_miss: Mapping[str, Watcher]
) -> None:
    """Tell of each call of some of an object's methods, or of each that finds nothing.

    A name that the object lacks is passed over.
    """
    kind = type(instance)
    methods = {
        name: _watched(getattr(kind, name), watcher, name in always)
        for name, watcher in {**always, **on_miss}.items()
        if hasattr(kind, name)
    }
    instance.__class__ = type(kind.__name__, (kind,), {"__slots__": (), **methods})


def _watched(
    method: Callable[..., Any], watcher: Watcher, is_always: bool
) -> Callable[..., Any]:
    def watched(self: object, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        if is_always or not result:
            watcher(sys._getframe(1), *args, **kwargs)
        return result

    return watched


def open_targets(hass: HomeAssistant, on_unresolved: Watcher) -> None:
    """Tell of the scopes in a target whose areas, labels and devices hold nothing."""
    hass.data[_ON_TARGET] = on_unresolved
    intercept(target, "async_extract_referenced_entity_ids", _extract)


def _extract(
    original: Callable[..., target.SelectedEntities],
    hass: HomeAssistant,
    target_selection: target.TargetSelection,
    *args: Any,
    **kwargs: Any,
) -> target.SelectedEntities:
    found = original(hass, target_selection, *args, **kwargs)
    if not found.indirectly_referenced and (tell := hass.data.get(_ON_TARGET)):
        tell(sys._getframe(_INTERCEPTED), _scopes_of(target_selection, found))
    return found


def _scopes_of(
    named: target.TargetSelection, found: target.SelectedEntities
) -> Iterator[str]:
    if named.floor_ids:
        yield AREAS
    for prefix, ids in (
        ("area", found.referenced_areas | named.area_ids),
        ("device", named.device_ids),
        ("label", named.label_ids),
    ):
        yield from (f"{prefix}:{each}" for each in ids)


def open_sources(hass: HomeAssistant, sources_for: _Sources) -> None:
    """Choose, by its frame, what a caller is told of the integration of each entity."""
    hass.data[_SOURCES] = sources_for
    intercept(entity, "entity_sources", _sources)


def _sources(original: Callable[..., dict[str, Any]], hass: HomeAssistant) -> Any:
    own, choose = original(hass), hass.data.get(_SOURCES)
    return choose(sys._getframe(_INTERCEPTED), own) if choose else own
