"""The entity on main that stands for one in a child.

Its class is made from the domain's own base class and one row of the entity table.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from inspect import markcoroutinefunction
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from homeassistant.const import (
    ATTR_DEVICE_CLASS,
    ATTR_FRIENDLY_NAME,
    ATTR_ICON,
    ATTR_SUPPORTED_FEATURES,
    ATTR_UNIT_OF_MEASUREMENT,
    STATE_UNAVAILABLE,
)
from homeassistant.core import Context, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import device_registry as dr, entity_registry as er
from homeassistant.helpers.entity import CONTEXT_RECENT_TIME_SECONDS, Entity, StateInfo

from sandbox_protocol import EncodeError
from sandbox_protocol.messages import entities_pb2 as pb
from sandbox_protocol.patches import PatchReader
from sandbox_protocol.tables.entities import (
    COMMON_PROPERTIES,
    HASS_METHODS,
    QUERY_METHODS,
    UPDATE_METHOD,
    EntityDomain,
    members_in,
)

from .._seams.entities import PublishingEntity, plain_hooks
from .._seams.releases import friendly_name
from ..limits import REFRESH_SECONDS
from .entity_groups import group_of

if TYPE_CHECKING:
    from ..bridge import SandboxBridge
    from .settling import Settling
    from .share import Share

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

# What an unavailable entity keeps, besides its capabilities.
_KEPT_ATTRIBUTES = (
    ATTR_DEVICE_CLASS,
    ATTR_FRIENDLY_NAME,
    ATTR_ICON,
    ATTR_SUPPORTED_FEATURES,
    ATTR_UNIT_OF_MEASUREMENT,
)

_in_action: ContextVar[Entity | None] = ContextVar("sandbox_in_action", default=None)


class _Values(Protocol):
    @property
    def value(self) -> dict[str, Any]: ...


class _Still(NamedTuple):
    """Values that stay as they are while the child's change."""

    value: dict[str, Any]


class _Write(NamedTuple):
    state: str
    attributes: dict[str, Any]
    properties: dict[str, Any]
    context: Context | None


def identity_of(request: pb.AddEntity, row: er.RegistryEntry | None) -> Hashable:
    """Return what an entity is known by in the next process."""
    platform = request.platform
    return platform.domain, platform.entry_id, row.id if row else (request.object_id,)


class ProxyEntity(PublishingEntity):
    """Publishes the child's states, and forwards calls to it."""

    spec: EntityDomain
    overrides: frozenset[str]
    property_reader: PatchReader
    attribute_reader: PatchReader
    actions: frozenset[str] = frozenset()
    """Those that run in the child, as `domain.name`. Any other runs on the proxy."""
    _caller: tuple[Context, float] | None = None
    """The context that the next call is to bring, and when it was set."""

    def __init__(
        self, bridge: SandboxBridge, request: pb.AddEntity, row: er.RegistryEntry | None
    ) -> None:
        """Take what the child said about the entity."""
        self.integration = request.platform.integration
        self.identity = identity_of(request, row)
        self._presence = bridge.hosted[self.integration].presence
        self._join(bridge, request)
        self.mirrored: _Values = self.property_reader
        self.attributes: _Values = self.attribute_reader
        """These two are what main shows. They lag while a new process settles."""
        self.published_state: str | None = None
        self._settling: Settling[_Write] | None = None
        self._back: asyncio.Event | None = None
        """Exists while calls cannot be forwarded. It is set when they need not wait."""
        self._news: tuple[bool, Context | None] | None = None
        self._renamed = False
        # Whether a state needs nothing of the domain or of `async_publish`.
        self._is_direct = False
        self.registry_entry = row
        self.group = group_of(self, request)
        self.suggest_object_id(
            row.suggested_object_id if row else request.object_id or None
        )
        if row and row.device_id:
            self.device_entry = dr.async_get(bridge.hass).async_get(row.device_id)

    def _join(self, bridge: SandboxBridge, request: pb.AddEntity) -> None:
        reader = PatchReader(bridge.channel.codec.values.exact)
        reader.replace(request.properties)
        self.property_reader = reader
        self.attribute_reader = PatchReader(bridge.channel.codec.values.shown)
        self.bridge, self.handle, self.is_orphan = bridge, request.handle, False
        if request.actions:
            domain = request.platform.domain
            known = bridge.hass.services.async_services_for_domain(domain).keys()
            names = (known & set(request.actions)) - set(self.spec.main_actions)
            self.actions = frozenset(f"{domain}.{name}" for name in names)
        self._info = StateInfo(
            unrecorded_attributes=frozenset(request.unrecorded_attributes)
        )

    @callback
    def async_orphan(self) -> None:
        """Stay as it is, without a process."""
        self.is_orphan, self._settling = True, None
        self.mirrored = _Still(self.mirrored.value)
        self.attributes = _Still(self.attributes.value)
        self._back = self._back or asyncio.Event()

    @callback
    def async_adopt(self, bridge: SandboxBridge, request: pb.AddEntity) -> None:
        """Stand for an entity of a new process."""
        self._join(bridge, request)
        bridge.entities.keep(self)
        # Once it has been shown as unavailable, there is nothing left to hide.
        if not self.is_down:
            self._settling = self._presence.entities.settling_for(self.entity_id)
        if self._settling is None:
            self.async_settle()

    @callback
    def async_reconnected(self) -> None:
        """Ask a new process for what the last one was asked for."""

    @callback
    def async_release(self) -> None:
        """Show what has really changed during the set-up."""
        if self._settling:
            self._show(self._settling.release())

    @callback
    def async_settle(self) -> None:
        """Show the entity as the process has it, from now on."""
        if settling := self._settling:
            self._show(settling.end())
        self._settling = None
        self.mirrored, self.attributes = self.property_reader, self.attribute_reader
        self._let_calls_through()

    @callback
    def async_show_unavailable(self) -> None:
        """Give up waiting for a process."""
        row, shown = self.registry_entry, self.attributes.value
        kept = (*_KEPT_ATTRIBUTES, *((row and row.capabilities) or ()))
        attributes = {name: shown[name] for name in shown if name in kept}
        self.async_stop_waiting()
        properties = self.mirrored.value | {"available": False}
        self._show([_Write(STATE_UNAVAILABLE, attributes, properties, None)])

    def _show(self, writes: list[_Write]) -> None:
        for state, attributes, properties, context in writes:
            self.attributes, self.mirrored = _Still(attributes), _Still(properties)
            # Not forced, or a state that has not changed would count as a change.
            self.published_state, self._news = state, (False, context)
            self.async_write_in_loop()
        if writes and (settling := self._settling):
            if settling.is_over:
                self._settling = None
                self.async_settle()
            self._let_calls_through()

    def _let_calls_through(self) -> None:
        if back := self._back:
            self._back = None
            back.set()
            self.async_reconnected()

    @property
    def is_down(self) -> bool:
        """Return whether main has given up waiting for a process."""
        return self._back is not None and self._back.is_set()

    @property
    def must_wait(self) -> bool:
        """Return whether a call has to go through `async_wait_for_process`."""
        return bool(
            self._back or self._presence.must_wait or self.bridge.channel.is_closed
        )

    async def async_wait_for_process(self) -> None:
        """Return once a process has the entity and is connected, or raise."""
        await self._presence.async_wait()
        if self._back and not self._presence.is_calling:
            await self._back.wait()
        if self.is_orphan:
            raise self._presence.unavailable()

    @callback
    def async_on_removed(self) -> None:
        """Be forgotten by the bridge."""
        self.bridge.entities.forget(self)
        self.async_stop_waiting()

    @callback
    def async_stop_waiting(self) -> None:
        """Let the calls that wait go on, or fail if there is no process."""
        if self._back:
            self._back.set()

    @callback
    def add_to_platform_start(self, *args: Any, **kwargs: Any) -> None:
        """Begin to be added. Until 2026.12, a rename removes and adds an entity."""
        super().add_to_platform_start(*args, **kwargs)
        self._is_direct = False
        self.async_on_remove(self.async_on_removed)
        if not self.is_orphan:
            self.bridge.entities.keep(self)

    @callback
    def async_receive(self, state: str | None, context_id: str, force: bool) -> None:
        """Publish a state with the latest attributes. With none, only notify."""
        if self._settling:
            self._receive_while_settling(self._settling, state, context_id, force)
            return
        if state is not None:
            self.published_state = state
            context = self.bridge.contexts.restore(context_id)
            if self._is_direct:
                self.async_set_state(
                    state, self.attributes.value, force, context, self._info
                )
                return
            self._news = (force, context)
        self.async_write_in_loop()

    def _receive_while_settling(
        self,
        settling: Settling[_Write],
        state: str | None,
        context_id: str,
        force: bool,
    ) -> None:
        properties = self.property_reader.value
        if state is None:
            if settling.is_connected:
                self.mirrored = _Still(properties)
                self.async_write_in_loop()
        elif force and settling.is_connected and state == self.published_state:
            # The first one was the starting. This one is meant to count.
            self.async_settle()
            self.async_receive(state, context_id, force)
        else:
            context = self.bridge.contexts.restore(context_id)
            write = _Write(state, self.attribute_reader.value, properties, context)
            self._show(settling.add(state, write))

    @callback
    def async_publish(self) -> None:
        """Write the child's last state, if there is a reason to.

        Main also asks for a write whenever the entity's row changes. The child gets
        that change too and writes by itself, and one transition must not become two.
        """
        if (state := self.published_state) is None:
            return
        news, self._news = self._news, None
        attributes = self.attributes.value
        if news is None:
            if self.registry_entry and self.hass.states.get(self.entity_id) is None:
                # The entity was renamed, and must not be missing in the meantime.
                self._renamed = True
                if "renaming" not in self.bridge.off and (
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
        force_update, context = news or (False, None)
        if news and self._renamed:
            force_update = self._renamed = False
        self._is_direct = not (self._renamed or names or self.spec.notifies)
        self.async_set_state(state, attributes, force_update, context, self._info)

    @callback
    def async_note_action(self) -> None:
        """Show the entity's next states, since what follows from an action is real."""
        if self._settling:
            self.async_settle()

    def async_send_share(self, share: Share) -> Awaitable[dict[str, Any]]:
        """Send an action on this entity and its like. A domain may add a guard."""
        return share.async_send()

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
                    await self.bridge.call(pb.CallEntity(handle=self.handle))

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
        bridge = self.bridge
        try:
            request = pb.CallEntity(
                handle=self.handle,
                method=method,
                arguments=bridge.channel.codec.values.encode([list(args), kwargs]),
                context=bridge.contexts.hand_down(context) if context else None,
                is_action=is_action,
            )
            if method in QUERY_METHODS:
                return await bridge.payloads.async_fetch(request)
            await bridge.call(request)
        except EncodeError as err:
            raise HomeAssistantError(
                f"{self.entity_id} of {self.integration}: {err}"
            ) from err
        return None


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
