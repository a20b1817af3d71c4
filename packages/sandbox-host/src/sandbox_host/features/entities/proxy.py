"""The entity on main that stands for one in a child, and the index of those."""

import asyncio
from collections.abc import Awaitable, Coroutine, Hashable
from contextlib import suppress
from contextvars import ContextVar
from time import monotonic
from typing import Any

from homeassistant.const import ATTR_FRIENDLY_NAME
from homeassistant.core import Context, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.entity import CONTEXT_RECENT_TIME_SECONDS, Entity, StateInfo
from homeassistant.helpers.entity_component import DATA_INSTANCES

from sandbox_protocol import EncodeError
from sandbox_protocol.dict_patches import PatchReader
from sandbox_protocol.messages.entities import entities_pb2 as pb
from sandbox_protocol.tables.entities import HASS_METHODS, QUERY_METHODS, EntityDomain

from ...ha.releases import friendly_name
from ...model.limits import REFRESH_SECONDS
from ..base import Feature
from ..lifecycle.payloads import PayloadReceiver
from ..peer import Peer
from .lasting import FrozenValues, LastingEntity, ShownState
from .settling import Settling

_in_action: ContextVar[Entity | None] = ContextVar("sandbox_in_action", default=None)


def identity_of(request: pb.AddEntity, row: er.RegistryEntry | None) -> Hashable:
    """Return what an entity is known by in the next process."""
    platform = request.platform
    return platform.domain, platform.entry_id, row.id if row else (request.object_id,)


class ProxyEntity(LastingEntity):
    """Publishes the child's states, and forwards calls to it."""

    spec: EntityDomain
    overrides: frozenset[str]
    actions: frozenset[str] = frozenset()
    """Those that run in the child, as `domain.name`. Any other runs on the proxy."""
    _caller: tuple[Context, float] | None = None
    """The context that the next call is to bring, and when it was set."""

    def __init__(
        self, peer: Peer, request: pb.AddEntity, row: er.RegistryEntry | None
    ) -> None:
        """Take what the child said about the entity."""
        self.integration = request.platform.integration
        self.identity = identity_of(request, row)
        self.hosted = peer.feature(ProxyIndex).integrations[self.integration]
        self._presence = self.hosted.presence
        self._join(peer, request)
        self.mirrored = self.property_reader
        self.attributes = self.attribute_reader
        self.published_state = None
        self._settling = None
        self._calls_resume = None
        self._unwritten = None
        self._last_context: Context | None = None
        self._renamed = False
        # Whether a state needs nothing of the domain or of `async_publish`.
        self._is_direct = False
        self.registry_entry = row
        self.suggest_object_id(
            row.suggested_object_id if row else request.object_id or None
        )
        if row and row.device_id:
            self.device_entry = dr.async_get(peer.hass).async_get(row.device_id)

    def _join(self, peer: Peer, request: pb.AddEntity) -> None:
        reader = PatchReader(peer.values.exact)
        reader.replace(request.properties)
        self.property_reader = reader
        self.attribute_reader = PatchReader(peer.values.shown)
        self.peer, self.handle, self.is_orphan = peer, request.handle, False
        if request.actions:
            domain = request.platform.domain
            known = peer.hass.services.async_services_for_domain(domain).keys()
            names = (known & set(request.actions)) - set(self.spec.main_actions)
            self.actions = frozenset(f"{domain}.{name}" for name in names)
        self._info = StateInfo(
            unrecorded_attributes=frozenset(request.unrecorded_attributes)
        )

    @callback
    def async_adopt(self, peer: Peer, request: pb.AddEntity) -> None:
        """Stand for an entity of a new process."""
        self._join(peer, request)
        peer.feature(ProxyIndex).by_handle[self.handle] = self
        # Once it has been shown as unavailable, there is nothing left to hide.
        if not self.is_down:
            self._settling = self._presence.entities.settling_for(self.entity_id)
        if self._settling is None:
            self.async_settle()

    @property
    def must_wait(self) -> bool:
        """Return whether a call has to go through `async_wait_for_process`."""
        return bool(
            self._calls_resume or self._presence.must_wait or self.peer.is_closed
        )

    async def async_wait_for_process(self) -> None:
        """Return once a process has the entity and is connected, or raise."""
        await self._presence.async_wait()
        if self._calls_resume and not self._presence.is_calling:
            await self._calls_resume.wait()
        if self.is_orphan:
            raise self._presence.unavailable()

    @callback
    def async_on_removed(self) -> None:
        """Leave the index."""
        self.peer.feature(ProxyIndex).by_handle.pop(self.handle, None)
        self.async_stop_waiting()

    @callback
    def add_to_platform_start(self, *args: Any, **kwargs: Any) -> None:
        """Begin to be added. Until 2026.12, a rename removes and adds an entity."""
        super().add_to_platform_start(*args, **kwargs)
        self._is_direct = False
        self.async_on_remove(self.async_on_removed)
        if not self.is_orphan:
            self.peer.feature(ProxyIndex).by_handle[self.handle] = self

    @callback
    def async_receive(self, state: str | None, context_id: str, force: bool) -> None:
        """Publish a state with the latest attributes. With none, only notify."""
        if self._settling:
            self._receive_while_settling(self._settling, state, context_id, force)
            return
        if state is not None:
            self.published_state = state
            contexts, last = self.peer.contexts, self._last_context
            context = self._last_context = contexts.restore(context_id)
            if last and last is not context:
                contexts.release(last, self.entity_id)
            if self._is_direct:
                self.async_set_state(
                    state, self.attributes.value, force, context, self._info
                )
                return
            self._unwritten = (force, context)
        self.async_write_in_loop()

    def _receive_while_settling(
        self,
        settling: Settling[ShownState],
        state: str | None,
        context_id: str,
        force: bool,
    ) -> None:
        properties = self.property_reader.value
        if state is None:
            if settling.is_connected:
                self.mirrored = FrozenValues(properties)
                self.async_write_in_loop()
        elif force and settling.is_connected and state == self.published_state:
            # The first one was the starting. This one is meant to count.
            self.async_settle()
            self.async_receive(state, context_id, force)
        else:
            context = self.peer.contexts.restore(context_id)
            write = ShownState(state, self.attribute_reader.value, properties, context)
            self._show(settling.add(state, write))

    @callback
    def async_publish(self) -> None:
        """Write the child's last state, if there is a reason to.

        Main also asks for a write whenever the entity's row changes. The child gets
        that change too and writes by itself, and one transition must not become two.
        """
        if (state := self.published_state) is None:
            return
        unwritten, self._unwritten = self._unwritten, None
        attributes = self.attributes.value
        if unwritten is None:
            if self.registry_entry and self.hass.states.get(self.entity_id) is None:
                # The entity was renamed, and must not be missing in the meantime.
                self._renamed = True
                if "renaming" not in self.peer.off and (
                    name := friendly_name(self.hass, self.registry_entry)
                ):
                    attributes = attributes | {ATTR_FRIENDLY_NAME: name}
            elif not self.spec.zone_attributes:
                return
        names = self.spec.zone_attributes
        if names and (zoned := attributes.keys() & names):
            calculated = self.async_calculate()
            attributes = attributes | {
                name: calculated.attributes.get(name) for name in zoned
            }
            if "state" not in self.overrides:
                state = calculated.state
        force_update, context = unwritten or (False, None)
        if unwritten and self._renamed:
            force_update = self._renamed = False
        self._is_direct = not (self._renamed or names or self.spec.notifies)
        self.async_set_state(state, attributes, force_update, context, self._info)

    def async_send_share(self, share: Any) -> Awaitable[dict[str, Any]]:
        """Send a `ActionShare` of an action. A domain may add a step around that."""
        sending: Awaitable[dict[str, Any]] = share.async_send()
        return sending

    @callback
    def async_set_context(self, context: Context) -> None:
        """Keep the context for the real entity."""
        self._caller = (context, monotonic())

    async def async_request_call[T](self, coro: Coroutine[Any, Any, T]) -> T:
        """Run an action whose handler is main's."""
        token = _in_action.set(self)
        try:
            return await coro
        finally:
            _in_action.reset(token)

    async def async_refresh(self) -> None:
        """Bring the mirrored properties up to date, if the child answers soon.

        They can change without a state. Others' entities wait for this, so it is short.
        """
        if not self.must_wait:
            with suppress(Exception):
                async with asyncio.timeout(REFRESH_SECONDS):
                    await self.peer.call(pb.CallEntity(handle=self.handle))

    async def async_forward(
        self, method: str, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """Call a method of the real entity."""
        if method in HASS_METHODS:
            args = args[1:]
        is_action, context = _in_action.get() is self, None
        if caller := self._caller:
            if is_action or monotonic() - caller[1] < CONTEXT_RECENT_TIME_SECONDS:
                context = caller[0]
            self._caller = caller if is_action else None
        if self.must_wait:
            await self.async_wait_for_process()
        if is_action:
            self.async_note_action()
        peer = self.peer
        try:
            request = pb.CallEntity(
                handle=self.handle,
                method=method,
                arguments=peer.values.encode([list(args), kwargs]),
                context=peer.contexts.hand_down(context) if context else None,
                is_action=is_action,
            )
            if method in QUERY_METHODS:
                return await peer.feature(PayloadReceiver).async_fetch(request)
            await peer.call(request)
        except EncodeError as err:
            raise HomeAssistantError(
                f"{self.entity_id} of {self.integration}: {err}"
            ) from err
        return None


class ProxyIndex(Feature):
    """The proxies of one process. A handle finds no other's."""

    def register(self) -> None:
        """Start with none."""
        self.by_handle: dict[int, ProxyEntity] = {}

    def get(self, handle: int) -> ProxyEntity | None:
        """Return the proxy that the child means."""
        return self.by_handle.get(handle)

    def named(self, entity_id: str | None) -> ProxyEntity | None:
        """Return the proxy with an id, if this process has the entity."""
        components = self.hass.data.get(DATA_INSTANCES, {})
        if not entity_id or not (owner := components.get(entity_id.partition(".")[0])):
            return None
        entity = owner.get_entity(entity_id)
        if isinstance(entity, ProxyEntity) and entity.peer is self.peer:
            return entity
        return None

    def entity_ids(self) -> set[str]:
        """Return the ids of the child's entities."""
        return {proxy.entity_id for proxy in self.by_handle.values()}

    @property
    def is_busy(self) -> bool:
        """Return whether the child has an entity."""
        return bool(self.by_handle)

    def leave(self) -> None:
        """Hear no more of the entities. What a stop does to them is no news."""
        self.by_handle.clear()
