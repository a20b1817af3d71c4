"""The moment between an entity getting its row and being added.

Main assigns entity ids, and an entity must have its final one before
`async_added_to_hass`. No public hook runs there. And Home Assistant adds a list of
entities one by one, which would cost a round trip for each.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from homeassistant.const import DEVICE_DEFAULT_NAME
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import EntityPlatform
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

from ..lookahead import Lookahead

# From 2026.10, adding is two methods with that moment between them.
_IS_SPLIT = hasattr(EntityPlatform, "_async_add_entity_impl")

type Admit = Callable[[EntityPlatform, Entity], Awaitable[bool]]

_ADMIT: HassKey[Admit] = HassKey("sandbox_client.admit")
# The entities that wait for their id, by the key of their row.
_ASKING: HassKey[dict[tuple[str, str, str], Entity]] = HassKey("sandbox_client.asking")

# An entity gets its row before this share of its list has been added, at most. So a
# short list, where it would gain little, is added strictly in order.
_SHARE_AHEAD = 8
_MOST_AHEAD = 64


def open_adding(hass: HomeAssistant, admit: Admit) -> None:
    """Let `admit` change each new entity's id, or turn the entity away."""
    hass.data[_ADMIT] = admit
    hass.data[_ASKING] = {}
    intercept(EntityPlatform, "async_add_entities", _add_a_copy)
    intercept(EntityPlatform, "_entity_id_already_exists", _entity_id_already_exists)
    if _IS_SPLIT:
        intercept(EntityPlatform, "_async_add_entity_impl", _async_add_entity_impl)
    else:
        intercept(Entity, "add_to_platform_finish", _add_to_platform_finish)


def open_looking_ahead() -> None:
    """Have the entities of a long list ask for their ids ahead of their turn."""
    intercept(EntityPlatform, "_async_add_entities", _async_add_entities)


async def _add_a_copy(
    original: Callable[..., Awaitable[None]],
    platform: EntityPlatform,
    new_entities: Iterable[Entity],
    *args: Any,
    **kwargs: Any,
) -> None:
    # Locally adding ends before the integration could reuse its list.
    await original(platform, [*new_entities], *args, **kwargs)


@contextmanager
def asking_main(entity: Entity) -> Iterator[None]:
    """Let later entities go ahead meanwhile, but none take this one's row."""
    if entity.unique_id is None or (row := entity.registry_entry) is None:
        yield
        return
    asking, key = entity.hass.data[_ASKING], (row.domain, row.platform, row.unique_id)
    asking[key] = entity
    try:
        yield
    finally:
        asking.pop(key, None)


def _entity_id_already_exists(
    original: Callable[..., tuple[bool, bool]], platform: EntityPlatform, entity_id: str
) -> tuple[bool, bool]:
    if (
        (asking := platform.hass.data.get(_ASKING))
        and (row := er.async_get(platform.hass).entities.get(entity_id))
        and (row.domain, row.platform, row.unique_id) in asking
    ):
        return True, False
    return original(platform, entity_id)


class _LookingAhead:
    """Stands for a platform in its own loop over new entities."""

    def __init__(self, platform: EntityPlatform, ahead: Lookahead[Entity]) -> None:
        self._platform = platform
        self._ahead = ahead

    def __getattr__(self, name: str) -> Any:
        return getattr(self._platform, name)

    def _async_add_entity(self, *args: Any) -> Awaitable[None]:
        return self._ahead.async_next()


async def _async_add_entities(
    original: Callable[..., Awaitable[None]],
    platform: EntityPlatform,
    entities: list[Entity],
    timeout: float,
    subentry_id: str | None,
) -> None:
    if (asking := platform.hass.data.get(_ASKING)) is None:
        return await original(platform, entities, timeout, subentry_id)
    if (reach := min(_MOST_AHEAD, len(entities) // _SHARE_AHEAD)) < 2:
        return await original(platform, entities, timeout, subentry_id)
    registry = er.async_get(platform.hass)
    ahead = Lookahead(
        entities,
        lambda each: platform._async_add_entity(each, False, registry, subentry_id),
        lambda each: next(reversed(asking.values()), None) is each,
        reach,
    )
    with closing(ahead):
        return await original(
            _LookingAhead(platform, ahead), entities, timeout, subentry_id
        )


async def _async_add_entity_impl(
    original: Callable[..., Awaitable[bool | None]],
    platform: EntityPlatform,
    entity: Entity,
    *args: Any,
) -> bool | None:
    restored = await original(platform, entity, *args)
    if restored is None or (admit := platform.hass.data.get(_ADMIT)) is None:
        return restored
    if not await admit(platform, entity):
        entity.add_to_platform_abort()
        return None
    return platform._entity_id_already_exists(entity.entity_id)[1]


async def _add_to_platform_finish(
    original: Callable[..., Awaitable[None]], entity: Entity
) -> None:
    """Take back the listing of an entity, and list it again under its final id."""
    if (admit := entity.hass.data.get(_ADMIT)) is None or not entity._on_remove:
        return await original(entity)
    platform, states = entity.platform, entity.hass.states
    entity._on_remove.pop()()
    states._reservations.discard(entity.entity_id)
    is_admitted = False
    try:
        is_admitted = await admit(platform, entity)
    finally:
        if not is_admitted:
            entity.add_to_platform_abort()
    if not is_admitted:
        return None
    if not platform._entity_id_already_exists(entity.entity_id)[1]:
        states.async_reserve(entity.entity_id)
    for listed in (
        platform.entities,
        platform.domain_entities,
        platform.domain_platform_entities,
    ):
        listed[entity.entity_id] = entity
        entity.async_on_remove(partial(listed.__delitem__, entity.entity_id))
    return await original(entity)


def wanted_object_id(entity: Entity) -> str:
    """Return what an entity without a row wants its id to be made from."""
    if chosen := entity.internal_integration_suggested_object_id:
        return chosen
    object_id = str(entity.suggested_object_id or "")
    if (namespace := entity.platform.entity_namespace) is not None:
        return f"{namespace} {object_id or DEVICE_DEFAULT_NAME}"
    return object_id


def unrecorded_attributes(entity: Entity) -> frozenset[str]:
    """Return the attributes that the recorder should leave out."""
    return (
        entity._entity_component_unrecorded_attributes | entity._unrecorded_attributes
    )
