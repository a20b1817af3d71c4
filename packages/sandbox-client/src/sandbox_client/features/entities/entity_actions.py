"""Runs the entity domains' actions, on the entities that main has chosen.

The handlers are Home Assistant's own, as each domain has registered them in the child.
"""

import asyncio
from collections.abc import Awaitable, Iterable
from functools import partial
import logging
from operator import attrgetter
from typing import Any

from homeassistant.const import EVENT_SERVICE_REGISTERED
from homeassistant.core import (
    Context,
    Event,
    HassJob,
    HassJobType,
    ServiceCall,
    callback,
)
from homeassistant.exceptions import ServiceNotSupported
from homeassistant.helpers import service as service_helper
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.target import SelectedEntities
from homeassistant.util.async_ import create_eager_task

from sandbox_protocol.messages.entities import entities_pb2 as pb
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.entities import (
    ENTITY_DOMAINS,
    LIGHT_PROFILES,
    has_features,
)

from ...ha.services import EntityAction, entity_action
from ..actions.action_list import local_action
from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.payloads import PayloadSender
from .entities import EntityBridge

# The warning about a missing entity comes from there in any home.
_LOGGER = logging.getLogger(service_helper.__name__)

_NO_ANSWER = Payload()
_is_polled = attrgetter("should_poll")

# An entity's handle, its response, and whether it is still to be polled.
type _Outcome = list[Any]


class ActionRunner(Feature):
    """Decides on each entity as it stands now, calls it, and polls it."""

    entities = needs(EntityBridge)
    payloads = needs(PayloadSender)

    def register(self) -> None:
        """Learn the actions as the domains register them."""
        self._actions: dict[str, dict[str, EntityAction]] = {}
        self.entities.actions_of = lambda domain: self._actions.get(domain, ())
        self.channel.on_call(pb.RunAction, self._async_on_run)
        self.channel.on_call(pb.PollEntities, self._async_on_poll)
        self.channel.on_line_call(self._on_line)
        self.hass.bus.async_listen(EVENT_SERVICE_REGISTERED, self._on_registered)

    @callback
    def _on_registered(self, event: Event[dict[str, str]]) -> None:
        domain, name = event.data["domain"], event.data["service"]
        if (
            domain in ENTITY_DOMAINS
            and (service := local_action(self.hass, domain, name))
            and (action := entity_action(service))
        ):
            # An integration that replaces an action does so only for its own calls.
            self._actions.setdefault(domain, {}).setdefault(name, action)

    def _on_line(self, line: bytes) -> Awaitable[Any]:
        name, handles, named, (own_id, user_id, parent), data = self.values.decode(line)
        context = Context(user_id or None, parent or None, own_id)
        return self._async_run(name, handles, named, data, context)

    async def _async_on_run(self, request: pb.RunAction) -> Payload:
        if request.light_profiles:
            profiles = self.hass.data[LIGHT_PROFILES].data
            make = self.entities.packages["light"].Profile
            for fields in self.values.decode(request.light_profiles):
                profiles[fields[0]] = make(*fields)
        outcomes = await self._async_run(
            request.service,
            request.handles,
            request.named,
            self.values.decode(request.data),
            context_from(request.context),
            responds=request.return_response,
            polls=not request.is_shared,
        )
        if not request.sink:
            return _NO_ANSWER
        return await self.payloads.async_answer(request.sink, outcomes)

    async def _async_on_poll(self, request: pb.PollEntities) -> None:
        entities = filter(None, map(self.entities.get, request.handles))
        try:
            await _async_poll(list(entities), context_from(request.context))
        finally:
            self.entities.send_properties(request.handles)

    async def _async_run(
        self,
        name: str,
        handles: Iterable[int],
        named: Iterable[int],
        data: dict[str, Any],
        context: Context,
        *,
        responds: bool = False,
        polls: bool = True,
    ) -> list[_Outcome]:
        bridge = self.entities
        if not (found := bridge.find(handles)):
            return []
        domain = next(iter(found.values())).platform.domain
        action = self._actions[domain][name]
        call = ServiceCall(self.hass, domain, name, data, context, responds)
        chosen = _choose(found, named, call, action.required_features)
        entities, adding = chosen.values(), bridge.follow_additions()
        try:
            if len(entities) == 1:
                [only] = entities
                calling = _async_call(action, only, call)
                results = [await only.async_request_call(calling)]
            else:
                results = await _async_call_all(action, entities, call)
            if polls and (polled := [*filter(_is_polled, entities)]):
                await _async_poll(polled, context)
            while adding:
                await asyncio.wait(adding)
        finally:
            bridge.send_properties(chosen)
        if polls and not responds:
            return []
        return [
            [key, result if responds else None, not polls and bool(each.should_poll)]
            for (key, each), result in zip(chosen.items(), results, strict=True)
        ]


def _choose(
    found: dict[int, Entity],
    named: Iterable[int],
    call: ServiceCall,
    features: Iterable[int] | None,
) -> dict[int, Entity]:
    """Return the entities that can do it. Only those that are named are missed."""
    chosen = {key: each for key, each in found.items() if each.available}
    if len(chosen) < len(found):
        absent = found.keys() - chosen.keys()
        missing = {found[key].entity_id for key in absent.intersection(named)}
        SelectedEntities().log_missing(missing, _LOGGER)
    if features is not None:
        for key, each in list(chosen.items()):
            if not has_features(each.supported_features, features):
                if key in named:
                    raise ServiceNotSupported(call.domain, call.service, each.entity_id)
                del chosen[key]
    return chosen


async def _async_call_all(
    action: EntityAction, entities: Iterable[Entity], call: ServiceCall
) -> list[Any]:
    """Call all at once, and raise the first error once all have ended."""
    calls = [
        each.async_request_call(_async_call(action, each, call)) for each in entities
    ]
    # Eagerly, or the next call in the same frame would overtake this one.
    tasks = [create_eager_task(each) for each in calls]
    if unfinished := [each for each in tasks if not each.done()]:
        await asyncio.gather(*unfinished, return_exceptions=True)
    if errors := [error for each in tasks if (error := each.exception())]:
        raise errors[0]
    return [each.result() for each in tasks]


async def _async_call(action: EntityAction, entity: Entity, call: ServiceCall) -> Any:
    entity.async_set_context(call.context)
    job = action.handler
    if not isinstance(job, str):
        args: tuple[Any, ...] = (entity, call)
        if job.job_type is HassJobType.Coroutinefunction:
            return await job.target(*args)
    else:
        data = service_helper.remove_entity_service_fields(call)
        method, kind = getattr(entity, job), entity.get_hassjob_type(job)
        if kind is HassJobType.Coroutinefunction:
            return await method(**data)
        job, args = HassJob(partial(method, **data), job_type=kind), ()
    running = call.hass.async_run_hass_job(job, *args)
    result = None if running is None else await running
    return await result if asyncio.iscoroutine(result) else result


async def _async_poll(entities: list[Entity], context: Context) -> None:
    for each in entities:
        # A context expires, and the action may have taken long.
        each.async_set_context(context)
    updates = (each.async_update_ha_state(force_refresh=True) for each in entities)
    await asyncio.gather(*map(create_eager_task, updates))
