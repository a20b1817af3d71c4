"""Mirrors entities to main, and runs the methods that main forwards to them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from inspect import getattr_static, isawaitable
from itertools import count
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.const import (
    ATTR_RESTORED,
    BASE_PLATFORMS,
    EVENT_STATE_CHANGED,
    EVENT_STATE_REPORTED,
)
from homeassistant.core import Context, Event, State, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import EntityPlatform
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.restore_state import RestoreEntity

from sandbox_protocol import EncodeError
from sandbox_protocol.messages import entities_pb2 as pb
from sandbox_protocol.messages.payloads_pb2 import Payload
from sandbox_protocol.patches import UNCHANGED, PatchWriter
from sandbox_protocol.tables.entities import (
    COMMON_PROPERTIES,
    ENTITY_DOMAINS,
    HASS_METHODS,
    NO_ARGUMENTS,
    PLAIN,
    QUERY_METHODS,
    members_in,
)

from .._seams import entities as seam
from .base import Feature, log_unsent
from .core import context_from
from .properties import PropertyWatch
from .rows import key_of
from .state_runs import StateRun

_ADDING: ContextVar[set[asyncio.Future[None]]] = ContextVar("sandbox_adding")
_NO_ANSWER = Payload()


@dataclass(slots=True)
class _Mirrored:
    """An entity, and what main knows of it."""

    handle: int
    entity: Entity
    integration: str
    properties: PropertyWatch
    attributes: PatchWriter
    restores: bool
    entity_id: str = ""
    settled: Mapping[str, Any] | None = None
    """The attributes that main has, if nothing can change inside them."""
    has_state: bool = False
    leaving: bool = False


class EntityBridge(Feature):
    """The child's half of every entity."""

    def register(self) -> None:
        """Follow entities from the moment they are added."""
        self.followers: dict[str, Callable[[int, Entity], None]] = {}
        """By domain, who is told of each entity and its handle as it is added."""
        self._handles = count(1)
        self._by_handle: dict[int, _Mirrored] = {}
        self._by_entity_id: dict[str, _Mirrored] = {}
        self._packages: dict[str, Any] = {}
        self._context = Context()
        self._run = StateRun(self.channel, self.features.start.max_states)
        self.channel.on_call(pb.CallEntity, self._async_call)
        seam.open_adding(self.hass, self._async_admit)
        bus = self.hass.bus
        bus.async_listen(EVENT_STATE_CHANGED, self._on_state)
        bus.async_listen(EVENT_STATE_REPORTED, self._on_state, self._is_mirrored)
        bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_row_updated)

    def get(self, handle: int) -> Entity | None:
        """Return the entity that main means."""
        mirrored = self._by_handle.get(handle)
        return mirrored.entity if mirrored else None

    def crosses(self, domain: str) -> bool:
        """Return whether entities of a domain reach main."""
        return domain in ENTITY_DOMAINS or (
            domain in self.features.integrations.hosted and domain not in BASE_PLATFORMS
        )

    async def async_open_platform(self, entry: ConfigEntry, domain: str) -> None:
        """Have main load an entity domain for an entry."""
        await self.channel.call(
            pb.OpenPlatform(
                integration=entry.domain, domain=domain, entry_id=entry.entry_id
            )
        )

    @asynccontextmanager
    async def async_with_additions(self) -> AsyncIterator[None]:
        """End once the entities that are added within are there.

        Locally that takes no turn of the loop, so nothing else waits for it.
        """
        adding: set[asyncio.Future[None]] = set()
        with _ADDING.set(adding):
            yield
        while adding:
            await asyncio.wait(adding)

    async def _async_admit(self, platform: EntityPlatform, entity: Entity) -> bool:
        """Add an entity on main, and give it the id that it has there."""
        if platform.platform_name not in self.features.integrations.hosted:
            return True
        if not self.crosses(platform.domain):
            self.features.gaps.report(
                "platform", platform.domain, platform.platform_name
            )
            return True
        mirrored = self._by_entity_id.get(entity.entity_id)
        if mirrored is None or mirrored.entity is not entity:
            adding = self.hass.loop.create_future()
            (awaited := _ADDING.get(set())).add(adding)
            try:
                mirrored = await self._async_add(platform, entity)
            finally:
                awaited.remove(adding)
                adding.set_result(None)
        if mirrored is None:
            return False
        entity.async_on_remove(partial(self._on_remove, mirrored))
        if follow := self.followers.get(platform.domain):
            follow(mirrored.handle, entity)
        return True

    async def _async_add(
        self, platform: EntityPlatform, entity: Entity
    ) -> _Mirrored | None:
        spec = ENTITY_DOMAINS.get(platform.domain, PLAIN)
        base = await self._async_base(platform.domain, entity)
        names = members_in(base, (*COMMON_PROPERTIES, *spec.properties))
        limit = self.features.start.max_patched_bytes
        mirrored = _Mirrored(
            next(self._handles),
            entity,
            platform.platform_name,
            PropertyWatch(
                entity,
                names,
                spec.readings,
                PatchWriter(self.values, limit, lenient=True),
            ),
            PatchWriter(self.values, limit),
            isinstance(entity, RestoreEntity),
        )
        properties, _ = mirrored.properties.changes()
        row = entity.registry_entry if entity.unique_id is not None else None
        if row:
            self.features.rows.write(row.entity_id)
        entry = platform.config_entry
        request = pb.AddEntity(
            handle=mirrored.handle,
            platform=pb.OpenPlatform(
                integration=platform.platform_name,
                domain=platform.domain,
                entry_id=entry.entry_id if entry else "",
            ),
            base=base.__name__,
            unique_id=self.values.encode(row.unique_id if row else None),
            object_id="" if row else seam.wanted_object_id(entity),
            properties=properties or b"",
            overrides=[
                name
                for name in spec.defaults
                if getattr_static(entity, name) is not getattr_static(base, name)
            ],
            unrecorded_attributes=seam.unrecorded_attributes(entity),
        )
        try:
            with seam.asking_main(entity):
                entity_id = (await self.channel.call(request, pb.EntityAdded)).entity_id
        except BaseException:
            self.channel.push(pb.RemoveEntity(handle=mirrored.handle))
            raise
        if row:
            entity.registry_entry = row = self.features.rows.get(key_of(row))
            if row is None or row.disabled:
                return None
            entity_id = entity_id and row.entity_id
            if row.device_id:
                entity.device_entry = dr.async_get(self.hass).async_get(row.device_id)
        if not entity_id:
            return None
        entity.entity_id = mirrored.entity_id = entity_id
        self._by_handle[mirrored.handle] = self._by_entity_id[entity_id] = mirrored
        return mirrored

    async def _async_base(self, domain: str, entity: Entity) -> type[Entity]:
        """Return the base class that the entity has on main."""
        if (spec := ENTITY_DOMAINS.get(domain)) is None:
            return Entity
        if (package := self._packages.get(domain)) is None:
            package = await async_import_module(
                self.hass, f"homeassistant.components.{domain}"
            )
            spec.allow_classes(self.channel.codec, package)
            self._packages[domain] = package
        bases: list[type[Entity]] = [getattr(package, name) for name in spec.bases]
        return next((base for base in bases if isinstance(entity, base)), bases[-1])

    @callback
    def _is_mirrored(self, data: Any) -> bool:
        return data["entity_id"] in self._by_entity_id

    @callback
    def _on_state(self, event: Event[Any]) -> None:
        data = event.data
        if (mirrored := self._by_entity_id.get(data["entity_id"])) is None:
            return
        state: State | None = data["new_state"]
        if state is None or ATTR_RESTORED in state.attributes:
            if mirrored.leaving:
                self._remove(mirrored, force=state is None)
            elif state is None:
                mirrored.has_state = False
        elif (
            state is not self.features.reading.latest
            or event.event_type != EVENT_STATE_CHANGED
        ):
            mirrored.has_state = True
            if mirrored.restores:
                self.features.checkpoints.mark(mirrored.handle, mirrored.entity)
            self._write(mirrored, state, event.context.id)

    def _write(
        self, mirrored: _Mirrored, state: State | None, context_id: str = ""
    ) -> None:
        """Send a state, or without one only the properties that changed."""
        try:
            properties = mirrored.properties.changes()
            if state is not None:
                attributes, is_forced = state.attributes, mirrored.entity.force_update
                if (
                    attributes is mirrored.settled
                    and properties is UNCHANGED
                    and not is_forced
                    and self._run.add(mirrored.handle, state.state, context_id)
                ):
                    return
                message = pb.WriteState()
                message.state, message.context_id = state.state, context_id
                if is_forced:
                    message.force_update = True
                if attributes is not mirrored.settled:
                    writer = mirrored.attributes
                    whole, patch = writer.write(
                        tuple(attributes), [*attributes.values()]
                    )
                    if patch:
                        message.attributes_patch = patch
                    elif whole:
                        message.attributes = whole
                    mirrored.settled = attributes if writer.is_fixed else None
            elif properties is UNCHANGED:
                return
            else:
                message = pb.WriteState()
            message.handle = mirrored.handle
            if properties[1]:
                message.properties_patch = properties[1]
            elif properties[0]:
                message.properties = properties[0]
            self.channel.push(message)
        except (EncodeError, UnicodeError) as err:
            mirrored.settled = None
            mirrored.attributes.forget()
            mirrored.properties.writer.forget()
            log_unsent(mirrored.integration, f"The state of {mirrored.entity_id}", err)

    @callback
    def _on_row_updated(self, event: Event[Any]) -> None:
        """Follow a rename before the entity does. Main's entity moves by itself."""
        if mirrored := self._by_entity_id.pop(event.data.get("old_entity_id"), None):
            mirrored.entity_id = event.data["entity_id"]
            self._by_entity_id[mirrored.entity_id] = mirrored

    def _on_remove(self, mirrored: _Mirrored) -> None:
        if mirrored.entity_id != mirrored.entity.entity_id:
            # Home Assistant renames some entities by removing and adding them.
            return
        self.features.checkpoints.flush()
        if mirrored.has_state:
            # What becomes of the state shows whether the removal is forced.
            mirrored.leaving = True
        else:
            self._remove(mirrored, force=True)

    def _remove(self, mirrored: _Mirrored, *, force: bool) -> None:
        del self._by_handle[mirrored.handle]
        if self._by_entity_id.get(mirrored.entity_id) is mirrored:
            del self._by_entity_id[mirrored.entity_id]
        self.channel.push(pb.RemoveEntity(handle=mirrored.handle, force=force))

    async def _async_call(self, request: pb.CallEntity) -> Payload:
        if (mirrored := self._by_handle.get(request.handle)) is None:
            raise HomeAssistantError("The entity has been removed")
        entity, method = mirrored.entity, request.method
        data = request.arguments
        args, kwargs = ([], {}) if data == NO_ARGUMENTS else self.values.decode(data)
        if method in HASS_METHODS:
            args = [self.hass, *args]
        context = None
        if request.HasField("context"):
            # The entities of one action share its context, as they do locally.
            if (given := request.context).id != self._context.id:
                self._context = context_from(given)
            context = self._context
        try:
            call = _async_run(entity, method, args, kwargs, context)
            result = await (entity.async_request_call(call) if context else call)
            if context and entity.should_poll:
                entity.async_set_context(context)
                await entity.async_update_ha_state(force_refresh=True)
        finally:
            self._write(mirrored, None)
            self.features.checkpoints.flush()
        if method not in QUERY_METHODS:
            return _NO_ANSWER
        return await self.features.payloads.async_answer(request.sink, result)


async def _async_run(
    entity: Entity,
    method: str,
    args: list[Any],
    kwargs: dict[str, Any],
    context: Context | None,
) -> Any:
    if context:
        entity.async_set_context(context)
    result = getattr(entity, method)(*args, **kwargs)
    return await result if isawaitable(result) else result
