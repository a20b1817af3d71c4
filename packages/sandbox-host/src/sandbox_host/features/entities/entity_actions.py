"""Sends each entity action to the processes that have its entities.

Home Assistant validates the call, resolves its target and checks the permissions. What
reads an entity is left to the child: whether it is available, whether it has the
feature, and the domain's handler. Among the entities that Home Assistant then calls and
polls, one `ActionShare` stands for all of a process's.
"""

import asyncio
from collections.abc import Awaitable, Coroutine, Iterable, Iterator, Mapping
from typing import Any

from homeassistant.const import ATTR_ENTITY_ID
from homeassistant.core import Context, HomeAssistant, ServiceCall
from homeassistant.exceptions import HomeAssistantError, ServiceNotSupported
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.group import expand_entity_ids
from homeassistant.util.async_ import create_eager_task

from sandbox_protocol.tables.entities import ENTITY_DOMAINS, has_features

from ...ha.entity_calls import Step, open_entity_calls
from .action_share import TARGET_FIELDS, ActionShare
from .proxy import ProxyEntity

type _Calls = list[tuple[Any, Coroutine[Any, Any, Any]]]

_OTHER_TARGETS = TARGET_FIELDS - {ATTR_ENTITY_ID}


def route_entity_actions(hass: HomeAssistant) -> None:
    """Have the actions on proxies run in their processes from now on."""
    open_entity_calls(hass, _choose, _call)


class _Candidate:
    """A proxy that passes Home Assistant's checks of an entity, unless it is down."""

    __slots__ = ("available", "entity_id", "proxy")

    supported_features = ~0

    def __init__(self, proxy: ProxyEntity) -> None:
        self.proxy = proxy
        self.entity_id = proxy.entity_id
        self.available = not proxy.is_down

    @property
    def device_class(self) -> str | None:
        return self.proxy.device_class


class _Candidates(Mapping[str, Entity | _Candidate]):
    """The entities of a domain, with a candidate for each proxy."""

    __slots__ = ("_entities",)

    def __init__(self, entities: Mapping[str, Entity]) -> None:
        self._entities = entities

    def __getitem__(self, entity_id: str) -> Entity | _Candidate:
        entity = self._entities[entity_id]
        return _Candidate(entity) if isinstance(entity, ProxyEntity) else entity

    def __iter__(self) -> Iterator[str]:
        return iter(self._entities)

    def __len__(self) -> int:
        return len(self._entities)


def _choose(
    resolve: Step,
    hass: HomeAssistant,
    entities: Any,
    call: ServiceCall,
    *args: Any,
    **kwargs: Any,
) -> Awaitable[Any]:
    if callable(entities) or call.domain not in ENTITY_DOMAINS:
        return resolve(hass, entities, call, *args, **kwargs)
    # The arguments are the features, and the device classes if it is no batched action.
    if args[1:] == (None,) and (proxy := _sole_target(entities, call)):
        return _async_run_sole(proxy, call)
    resolving = resolve(hass, _Candidates(entities), call, *args, **kwargs)
    features = args[0] if args else kwargs.get("required_features")
    return _async_share_out(resolving, call, features)


def _sole_target(
    entities: Mapping[str, Entity], call: ServiceCall
) -> ProxyEntity | None:
    """Return the one proxy that a call names, if that leaves nothing to resolve.

    Most calls of automations are like that. A user's has permissions to check.
    """
    given = call.data.get(ATTR_ENTITY_ID)
    if (
        call.context.user_id is None
        and not call.return_response
        and type(given) is list
        and len(given) == 1
        and _OTHER_TARGETS.isdisjoint(call.data)
        and isinstance(proxy := entities.get(given[0]), ProxyEntity)
        and proxy.group is None
        and not proxy.is_down
        and f"{call.domain}.{call.service}" in proxy.actions
    ):
        return proxy
    return None


async def _async_run_sole(proxy: ProxyEntity, call: ServiceCall) -> None:
    """Run the whole action, and leave Home Assistant no entity to call."""
    await ActionShare([proxy], call).async_run(is_alone=True)


async def _async_share_out(
    resolving: Awaitable[list[Any] | None],
    call: ServiceCall,
    features: Iterable[int] | None,
) -> list[Any] | None:
    """Return what Home Assistant is to call: main's own entities, and the shares."""
    if not (found := await resolving):
        return found
    action = f"{call.domain}.{call.service}"
    chosen: list[Any] = []
    sent: list[ProxyEntity] = []
    kept: list[ProxyEntity] = []
    for each in found:
        if type(each) is not _Candidate:
            chosen.append(each)
        else:
            (sent if action in each.proxy.actions else kept).append(each.proxy)
    if not (sent or kept):
        return found
    named = _named(call)
    shares = _shares(sent, call, named)
    doubtful = kept
    if features is not None and len(chosen) + len(kept) + len(shares) > 1:
        # A named entity that lacks the feature stops the call before any has run.
        doubtful = kept + [
            each
            for each in sent
            if each.entity_id in named
            and not has_features(each.supported_features, features)
        ]
    if doubtful:
        await asyncio.gather(*(each.async_refresh() for each in doubtful))
        able = [each for each in doubtful if _is_able(each, call, features, named)]
        chosen += (each for each in able if action not in each.actions)
        shares = _shares(sent, call, named)
    if not (chosen or shares) and call.return_response:
        raise _no_match()
    return [*chosen, *shares] or None


def _named(call: ServiceCall) -> frozenset[str]:
    """Return the entities that a call names, as against those of an area, say."""
    given = call.data.get(ATTR_ENTITY_ID) or ()
    given = [given] if isinstance(given, str) else given
    return frozenset(expand_entity_ids(call.hass, given))


def _shares(
    proxies: list[ProxyEntity], call: ServiceCall, named: frozenset[str]
) -> list[ActionShare]:
    """Divide proxies by process. One that must wait holds up no other."""
    parts: dict[object, list[ProxyEntity]] = {}
    for each in proxies:
        parts.setdefault(id(each) if each.must_wait else each.peer, []).append(each)
    return [ActionShare(each, call, named) for each in parts.values()]


def _is_able(
    proxy: ProxyEntity,
    call: ServiceCall,
    features: Iterable[int] | None,
    named: frozenset[str],
) -> bool:
    if not proxy.available:
        return False
    if has_features(proxy.supported_features, features):
        return True
    if proxy.entity_id in named:
        raise ServiceNotSupported(call.domain, call.service, proxy.entity_id)
    return False


def _call(handle: Step, calls: _Calls, *, context: Context) -> Awaitable[Any]:
    # Shares come last.
    if calls and type(calls[-1][0]) is ActionShare:
        return _async_call_with_shares(handle, calls, context)
    return handle(calls, context=context)


async def _async_call_with_shares(
    handle: Step, calls: _Calls, context: Context
) -> dict[str, Any]:
    shares: list[ActionShare] = []
    for each, handler in calls:
        if type(each) is ActionShare:
            handler.close()
            shares.append(each)
    if len(calls) == 1:
        responses = await shares[0].async_run(is_alone=True)
    else:
        # They start in the turn in which they were divided, and so in order.
        started = [
            (each, _async_await(create_eager_task(each.async_run(is_alone=False))))
            for each in shares
        ]
        responses = await handle(calls[: -len(shares)] + started, context=context)
        for each in shares:
            responses |= responses.pop(each.entity_id)
    if not responses and shares[0].call.return_response:
        raise _no_match()
    return responses


async def _async_await[T](task: Awaitable[T]) -> T:
    return await task


def _no_match() -> HomeAssistantError:
    # Home Assistant's own words.
    return HomeAssistantError(
        "Service call requested response data but did not match any entities"
    )
