"""Makes a proxy's class from its domain's base class and row of the entity table."""

from collections.abc import Callable, Coroutine
from functools import cache
from inspect import markcoroutinefunction
from typing import Any

from homeassistant.helpers.entity import Entity

from sandbox_protocol.tables.entities import (
    COMMON_PROPERTIES,
    UPDATE_METHOD,
    EntityDomain,
    members_in,
)

from ...ha.entities import plain_hooks
from .proxy import ProxyEntity

# What Home Assistant writes to an entity's row as it adds it. The child has written
# the row already, so the proxy gives back what is there.
_FROM_ROW = {
    "capability_attributes": "capabilities",
    "device_class": "original_device_class",
    "entity_category": "entity_category",
    "has_entity_name": "has_entity_name",
    "icon": "original_icon",
    "name": "original_name",
    "suggested_object_id": "object_id_base",
    "translation_key": "translation_key",
    "unique_id": "unique_id",
    "unit_of_measurement": "unit_of_measurement",
}


@cache
def proxy_class(
    base: type[Entity],
    spec: EntityDomain,
    overrides: frozenset[str],
    mixins: tuple[type, ...],
) -> type[ProxyEntity]:
    """Return the class for entities of one base class."""
    bases = (ProxyEntity,) if base is Entity else (*mixins, base, ProxyEntity)
    mixed_in = {
        name
        for mixin in mixins
        for each in mixin.__mro__
        if each not in (*base.__mro__, *ProxyEntity.__mro__)
        for name in vars(each)
    }
    metaclass: Any = type(base)
    cls: type[ProxyEntity] = metaclass(
        f"Sandboxed{base.__name__}", bases, {"__module__": __name__}
    )
    mirrored = members_in(base, (*COMMON_PROPERTIES, *spec.properties))
    forwarded = {*spec.forwarded(base, Entity), UPDATE_METHOD}
    forwarded -= set(spec.defaults) - overrides
    # Until 2026.12 a tracker works out its zones only as it writes.
    writes = spec.notifies or bool(spec.zone_attributes)
    members = {
        **plain_hooks(keep_options=spec.reads_options, keep_notifying=writes),
        **{name: _from_row(field) for name, field in _FROM_ROW.items()},
        **{name: _mirrored(name) for name in (*mirrored, *spec.readings)},
        **{name: _forwarded(name) for name in forwarded},
        "device_info": None,
        "overrides": overrides,
        "should_poll": False,
        "spec": spec,
    }
    if not spec.zone_attributes:
        members["state"] = property(lambda self: self.published_state)
    # Set afterwards, since base classes warn about a subclass that defines some.
    for name, member in members.items():
        if name not in mixed_in:
            setattr(cls, name, member)
    return cls


def _from_row(field: str) -> property:
    return property(lambda self: getattr(self.registry_entry, field, None))


def _mirrored(name: str) -> property:
    # What a base class's constructor sets is of no use.
    return property(
        lambda self: self.mirrored.value.get(name), lambda self, value: None
    )


def _forwarded(name: str) -> Callable[..., Coroutine[Any, Any, Any]]:
    @markcoroutinefunction
    def method(self: ProxyEntity, *args: Any, **kwargs: Any) -> Any:
        return self.async_forward(name, args, kwargs)

    return method
