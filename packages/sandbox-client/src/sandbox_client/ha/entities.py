"""The moment between an entity getting its row and being added.

Main assigns entity ids, and an entity must have its final one before
`async_added_to_hass`. No public hook runs there. And Home Assistant adds a list of
entities one by one, which would cost a round trip for each. Without those, one list
is added before the next list or platform begins, and integrations count on that order.
"""

from asyncio import Lock
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, closing, suppress
from contextvars import ContextVar
from functools import partial
from math import inf
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import DEVICE_DEFAULT_NAME
from homeassistant.core import HomeAssistant
from homeassistant.helpers import entity_platform, entity_registry as er
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import EntityPlatform
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

from .blame import ACTING_FOR
from .lookahead import Lookahead, Turn

# From 2026.10, adding is two methods with that moment between them.
_IS_SPLIT = hasattr(EntityPlatform, "_async_add_entity_impl")

type Admit = Callable[[EntityPlatform, Entity], Awaitable[bool]]
type Orders = Callable[[EntityPlatform], Any]
"""Returns what is to stand for the registry as a long list is added, if anything."""

_ORDERS: HassKey[Orders] = HassKey("sandbox_client.orders")
_FLUSH: HassKey[Callable[[], None]] = HassKey("sandbox_client.flush")
_ADMIT: HassKey[Admit] = HassKey("sandbox_client.admit")
# The entities that wait for their id, by the key of their row.
_ASKING: HassKey[dict[tuple[str, str, str], Entity]] = HassKey("sandbox_client.asking")
# The turn of the last list of each entry, or of each integration's YAML platforms.
_LAST: HassKey[dict[str, Turn]] = HassKey("sandbox_client.last_turns")
_STARTING: HassKey[dict[str, Lock]] = HassKey("sandbox_client.starting")
_TURN: ContextVar[Turn] = ContextVar("sandbox_turn")

# A shorter list would gain little, and is added strictly in order.
_LONG_LIST = 16
# With fewer, main runs out of work and sleeps, and Linux wakes it on the child's core.
_MOST_AHEAD = 512


def open_adding(hass: HomeAssistant, admit: Admit) -> None:
    """Let `admit` change each new entity's id, or turn the entity away."""
    hass.data[_ADMIT] = admit
    hass.data[_ASKING] = {}
    hass.data[_LAST] = {}
    hass.data[_STARTING] = defaultdict(Lock)
    intercept(EntityPlatform, "async_setup", _async_setup)
    intercept(EntityPlatform, "async_setup_entry", _async_setup_entry)
    intercept(EntityPlatform, "async_add_entities", _add_a_copy)
    intercept(EntityPlatform, "_entity_id_already_exists", _entity_id_already_exists)
    if _IS_SPLIT:
        intercept(EntityPlatform, "_async_add_entity_impl", _async_add_entity_impl)
    else:
        intercept(Entity, "add_to_platform_finish", _add_to_platform_finish)


def open_looking_ahead(
    hass: HomeAssistant, orders: Orders, flush: Callable[[], None]
) -> None:
    """Have the entities of a long list ask for their ids ahead of their turn.

    `flush` sends their questions, so that main answers while earlier ones are added.
    """
    hass.data[_ORDERS], hass.data[_FLUSH] = orders, flush
    intercept(EntityPlatform, "_async_add_entities", _async_add_entities)


async def _async_setup(
    original: Callable[..., Awaitable[None]],
    platform: EntityPlatform,
    *args: Any,
    **kwargs: Any,
) -> None:
    await _async_let_lists_end(platform.hass, platform.platform_name)
    await original(platform, *args, **kwargs)


async def _async_setup_entry(
    original: Callable[..., Awaitable[bool]],
    platform: EntityPlatform,
    config_entry: ConfigEntry,
) -> bool:
    await _async_let_lists_end(platform.hass, config_entry.entry_id)
    return await original(platform, config_entry)


async def _async_let_lists_end(hass: HomeAssistant, owner: str) -> None:
    """Wait for the lists that only main holds up. A platform may use their entities."""
    if (last := hass.data.get(_LAST)) is not None:
        # The lock keeps the platforms that wait in their order.
        async with hass.data[_STARTING][owner]:
            await Turn(last.get(owner)).async_wait()


async def _add_a_copy(
    original: Callable[..., Awaitable[None]],
    platform: EntityPlatform,
    new_entities: Iterable[Entity],
    *args: Any,
    **kwargs: Any,
) -> None:
    if (last := platform.hass.data.get(_LAST)) is None:
        return await original(platform, new_entities, *args, **kwargs)
    entry = platform.config_entry
    owner = entry.entry_id if entry else platform.platform_name
    turn = last[owner] = Turn(last.get(owner))
    with closing(turn), _TURN.set(turn), ACTING_FOR.set(platform.platform_name):
        # Locally adding ends before the integration could reuse its list.
        return await original(platform, [*new_entities], *args, **kwargs)


@asynccontextmanager
async def asking_main(entity: Entity) -> AsyncIterator[None]:
    """Let later entities ask meanwhile, but none take this one's row or its turn."""
    asking, key = entity.hass.data[_ASKING], None
    if entity.unique_id is not None and (row := entity.registry_entry):
        asking[key := (row.domain, row.platform, row.unique_id)] = entity
    # An entity that is renamed is added again, in no list.
    (turn := _TURN.get(None) or Turn(None)).hold()
    try:
        yield
        await turn.async_wait()
    finally:
        turn.release()
        if key:
            asking.pop(key, None)


def _entity_id_already_exists(
    original: Callable[..., tuple[bool, bool]], platform: EntityPlatform, entity_id: str
) -> tuple[bool, bool]:
    """Count the id of an entity that waits for main as taken, as it is locally."""
    if (
        (asking := platform.hass.data.get(_ASKING))
        and (row := er.async_get(platform.hass).entities.data.get(entity_id))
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
        # It may have asked main long ago.
        _TURN.get().hold()
        return self._ahead.async_next()


async def _async_add_entities(
    original: Callable[..., Awaitable[None]],
    platform: EntityPlatform,
    entities: list[Entity],
    timeout: float,
    subentry_id: str | None,
) -> None:
    if (flush := platform.hass.data.get(_FLUSH)) is None:
        return await original(platform, entities, timeout, subentry_id)
    if len(entities) < _LONG_LIST:
        return await original(platform, entities, timeout, subentry_id)
    asking, registry = platform.hass.data[_ASKING], er.async_get(platform.hass)
    # Home Assistant counts the rows that exist against its limit.
    most = getattr(entity_platform, "MAX_ENABLED_ENTITIES_PER_CONFIG_ENTRY", inf)
    if _IS_SPLIT and len(registry.entities) + len(entities) < most:
        orders = platform.hass.data.get(_ORDERS)
        registry = (orders and orders(platform)) or registry
    ahead = Lookahead(
        entities,
        lambda each: platform._async_add_entity(each, False, registry, subentry_id),
        lambda each: next(reversed(asking.values()), None) is each,
        _MOST_AHEAD,
        flush,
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


def foreseen_options(get_initial_options: Callable[[], Any]) -> dict[str, Any] | None:
    """Return a new row's options, with those that a sensor writes as it is added.

    That spares each sensor a second write. It corrects them itself, if need be.
    """
    options: dict[str, Any] | None = get_initial_options()
    entity: Any = getattr(get_initial_options, "__self__", None)
    if hasattr(entity, "_get_adjusted_display_precision"):
        with suppress(Exception):
            if (digits := entity._get_adjusted_display_precision()) is not None:
                foreseen = {"sensor": {"suggested_display_precision": digits}}
                return foreseen | (options or {})
    return options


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
