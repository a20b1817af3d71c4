"""Mirrors entities to main."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from inspect import getattr_static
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
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_platform import EntityPlatform
from homeassistant.helpers.group import GenericGroup, Group
from homeassistant.helpers.importlib import async_import_module
from homeassistant.helpers.restore_state import RestoreEntity

from sandbox_protocol.messages.entities import entities_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.entities import (
    CLIENT_SEEN,
    COMMON_PROPERTIES,
    ENTITY_DOMAINS,
    PLAIN,
    members_in,
)

from ...ha import entities as seam
from ...ha.blame import open_blame
from ...ha.listeners import open_state_shortcut
from ..base import Feature
from ..registries.orders import RowOrders
from ..registries.rows import RowReplica, key_of
from ..reporting.gaps import GapReporter
from ..reporting.refusals import RefusalReporter
from ..shared_home.events import EventMirror
from ..shared_home.reading import StateReplica
from ..storage.restore import Checkpoints
from .entity_writer import EntityWriter
from .properties import PropertyReader

_ADDING: ContextVar[set[asyncio.Future[None]]] = ContextVar("sandbox_adding")


@dataclass(slots=True)
class _Mirrored:
    """An entity, and what main knows of it."""

    handle: int
    entity: Entity
    integration: str
    writer: EntityWriter
    restores: bool
    has_properties: bool
    """Whether its domain mirrors any of its own."""
    entity_id: str = ""
    has_state: bool = False
    leaving: bool = False
    last_event: Event[Any] | None = None


class EntityBridge(Feature):
    """The child's half of every entity."""

    checkpoints = needs(Checkpoints)
    events = needs(EventMirror)
    gaps = needs(GapReporter)
    reading = needs(StateReplica)
    refusals = needs(RefusalReporter)
    rows = needs(RowReplica)

    def register(self) -> None:
        """Follow entities from the moment they are added."""
        self.followers: dict[str, Callable[[int, Entity], None]] = {}
        """By domain, who is told of each entity and its handle as it is added."""
        self.actions_of: Callable[[str], Iterable[str]] = lambda _: ()
        """Returns the names of a domain's actions that can run here."""
        self.on_other_state: Callable[[Event[Any]], None] = lambda _: None
        """Is told of each change of a state that is no mirrored entity's."""
        self._handles = count(1)
        self._by_handle: dict[int, _Mirrored] = {}
        self._by_entity_id: dict[str, _Mirrored] = {}
        self.packages: dict[str, Any] = {}
        """By domain, the package of each that has had an entity."""
        self._before = self.context.before_states
        self._before_events = self.context.before_events
        self.rows.take_quietly = self._take_row
        async_dispatcher_connect(self.hass, CLIENT_SEEN, self._on_client_seen)
        seam.open_adding(self.hass, self._async_admit)
        self._off = self.context.off
        self._off.attempt(
            "fast_adding",
            seam.open_looking_ahead,
            self.hass,
            self._orders,
            self.channel.flush,
        )
        self._off.attempt("deprecations", open_blame)
        bus = self.hass.bus
        bus.async_listen(EVENT_STATE_CHANGED, self._on_state)
        bus.async_listen(EVENT_STATE_REPORTED, self._on_state, self._is_mirrored)
        bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, self._on_row_updated)
        spared = (self._on_state, self.events.on_event)
        self._off.attempt(
            "fast_states", open_state_shortcut, self.hass, self._take_state, spared
        )

    def get(self, handle: int) -> Entity | None:
        """Return the entity that main means."""
        mirrored = self._by_handle.get(handle)
        return mirrored.entity if mirrored else None

    def find(self, handles: Iterable[int]) -> dict[int, Entity]:
        """Return those of the entities that main means which are still there."""
        known = self._by_handle
        return {each: known[each].entity for each in handles if each in known}

    def crosses(self, domain: str) -> bool:
        """Return whether entities of a domain reach main."""
        return domain in ENTITY_DOMAINS or (
            domain in self.context.hosted and domain not in BASE_PLATFORMS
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

    def follow_additions(self) -> set[asyncio.Future[None]]:
        """Return the additions that are under way from here on in this task."""
        adding: set[asyncio.Future[None]] = set()
        _ADDING.set(adding)
        return adding

    def writer_of(self, handle: int) -> EntityWriter:
        """Return the writer of an entity that `get` has found."""
        return self._by_handle[handle].writer

    def send_properties(self, handles: Iterable[int]) -> None:
        """Tell main what an action has changed without writing a state."""
        for handle in handles:
            if (mirrored := self._by_handle.get(handle)) and mirrored.has_properties:
                mirrored.writer.write_properties()

    def _orders(self, platform: EntityPlatform) -> RowOrders | None:
        """Order the rows of entities that go to main with no property of their id."""
        spec = ENTITY_DOMAINS.get(platform.domain)
        if (
            spec
            and not (spec.properties or spec.readings)
            and platform.platform_name in self.context.hosted
            and not self._off.has_domain(platform.domain)
        ):
            return self.rows.orders
        return None

    async def _async_admit(self, platform: EntityPlatform, entity: Entity) -> bool:
        """Add an entity on main, and give it the id that it has there."""
        if platform.platform_name not in self.context.hosted:
            return True
        if self._off.has_domain(platform.domain):
            return True
        if not self.crosses(platform.domain):
            self.gaps.report("platform", platform.domain, platform.platform_name)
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
        handle, reader = (
            next(self._handles),
            PropertyReader(entity, names, spec.readings),
        )
        mirrored = _Mirrored(
            handle,
            entity,
            platform.platform_name,
            EntityWriter(self.refusals, handle, entity, reader),
            isinstance(entity, RestoreEntity),
            bool(spec.properties or spec.readings),
        )
        properties = mirrored.writer.first_properties()
        row = entity.registry_entry if entity.unique_id is not None else None
        if row:
            self.rows.write(row.entity_id)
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
            properties=properties,
            overrides=[
                name
                for name in spec.defaults
                if getattr_static(entity, name) is not getattr_static(base, name)
            ],
            actions=self.actions_of(platform.domain),
            group=_kind_of_group(entity),
            unrecorded_attributes=()
            if "unrecorded_attributes" in self._off
            else seam.unrecorded_attributes(entity),
        )
        try:
            async with seam.asking_main(entity):
                entity_id = (await self.channel.call(request, pb.EntityAdded)).entity_id
        except BaseException:
            self.channel.push(pb.RemoveEntity(handle=mirrored.handle))
            raise
        if row:
            entity.registry_entry = row = self.rows.get(key_of(row))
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
        if (package := self.packages.get(domain)) is None:
            package = await async_import_module(
                self.hass, f"homeassistant.components.{domain}"
            )
            spec.allow_classes(self.channel.codec, package)
            self.packages[domain] = package
        # An older release may lack one.
        bases: list[type[Entity]] = [
            getattr(package, name) for name in spec.bases if hasattr(package, name)
        ]
        return next((base for base in bases if isinstance(entity, base)), bases[-1])

    @callback
    def _is_mirrored(self, data: Any) -> bool:
        return data["entity_id"] in self._by_entity_id

    @callback
    def _on_state(self, event: Event[Any]) -> None:
        if self._before and event.event_type == EVENT_STATE_CHANGED:
            for hook in self._before:
                hook(event)
        data = event.data
        if (mirrored := self._by_entity_id.get(data["entity_id"])) is None:
            self.on_other_state(event)
            return
        # An event and its own context are a cycle, which only the collector would free.
        last, mirrored.last_event = mirrored.last_event, event
        if last and last.context.origin_event is last:
            last.context.origin_event = None
        state: State | None = data["new_state"]
        if state is None or ATTR_RESTORED in state.attributes:
            if mirrored.leaving:
                self._remove(mirrored, force=state is None)
            elif state is None:
                mirrored.has_state = False
        elif (
            state is not self.reading.latest or event.event_type != EVENT_STATE_CHANGED
        ):
            self._write(mirrored, state, event.context)

    def _take_state(self, data: Any, context: Context) -> bool:
        """Send a mirrored entity's ordinary state, unless a hook needs its event."""
        mirrored, state = self._by_entity_id.get(data["entity_id"]), data["new_state"]
        if (
            mirrored is None
            or state is None
            or self._before
            or self._before_events
            or ATTR_RESTORED in state.attributes
        ):
            return False
        self._write(mirrored, state, context)
        return True

    def _write(self, mirrored: _Mirrored, state: State, context: Context) -> None:
        mirrored.has_state = True
        if mirrored.restores:
            self.checkpoints.send(mirrored.handle, mirrored.entity, state)
        mirrored.writer.write_state(state, context.id)

    def _take_row(self, row: er.RegistryEntry) -> bool:
        """Give an entity its row, unless writing its state again would be a change."""
        mirrored = self._by_entity_id.get(row.entity_id)
        if mirrored is None or not mirrored.has_state or mirrored.entity.force_update:
            return False
        mirrored.entity.registry_entry = row
        return True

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

    @callback
    def _on_client_seen(self, client: dict[str, Any]) -> None:
        if client.get("ip") and client.get("mac"):
            self.channel.push(
                pb.ClientSeen(
                    ip_address=str(client["ip"]),
                    mac_address=str(client["mac"]),
                    hostname=str(client.get("host_name") or ""),
                )
            )


def _kind_of_group(entity: Entity) -> pb.AddEntity.Group.ValueType:
    if isinstance(entity.group, GenericGroup):
        return pb.AddEntity.GROUP_EXPANDED
    is_group = isinstance(entity.group, Group)
    return pb.AddEntity.GROUP_SHOWN if is_group else pb.AddEntity.GROUP_NONE
