"""Lets a test and the integration in its sandbox have each other's objects.

Nothing like this happens in a home, so each use is counted. The caller's module
decides: neither the host nor Home Assistant on main ever gets a lent object.
"""

from collections.abc import Callable, Mapping
from contextvars import Context
from enum import Enum
from functools import partial
from inspect import markcoroutinefunction
from itertools import count
import sys
from types import FrameType
from typing import Any

from homeassistant.config_entries import ConfigEntry, ConfigEntryState
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import BaseServiceInfo, FlowResultType
from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_component import EntityComponent

from sandbox_client.features.entities.entities import EntityBridge
from sandbox_client.features.flows.flows import FlowRunner
from sandbox_client.features.lifecycle.entry_replica import ChildEntries
from sandbox_client.ha.entries import set_state
from sandbox_client.runtime.feature_table import Features
from sandbox_host.features.entities.proxy import ProxyEntity
from sandbox_host.features.flows.flow_handlers import Ticket

from .lane import Lane
from .lent_views import MISSING, LendingComponent, LendingData, LendingFlows
from .mocks import of_class
from .stepping import is_driving

_NEVER = ("homeassistant.", "sandbox_")
# These fetch from `hass.data` for their caller.
_GO_BETWEENS = ("homeassistant.helpers.singleton",)
# It fills `hass.data` with main's own things, such as registries.
_HARNESS = ("pytest_homeassistant_custom_component.", "tests.common", "tests.conftest")
# Beyond the numbers that a child gives its own tickets.
_FIRST_TICKET = 2**31
_FORWARDING = (
    "async_forward_entry_setups",
    "async_forward_entry_unload",
    "async_unload_platforms",
)

_current: Lender | None = None


def prepare() -> None:
    """Open the places where tests look."""
    ConfigEntry.__getattr__ = _entry_attribute  # type: ignore[attr-defined]
    HomeAssistant.__eq__ = _is_same_hass  # type: ignore[assignment,method-assign]


def _is_same_hass(hass: HomeAssistant, other: object) -> Any:
    """Let `assert_called_with(hass)` hold for a call with the child's."""
    if hass is other or (
        (lender := _current) and lender.are_both_sides(hass, other, sys._getframe(1))
    ):
        return True
    return NotImplemented


def _entry_attribute(entry: ConfigEntry, name: str) -> Any:
    if (
        name == "runtime_data"
        and (lender := _current)
        and lender.is_for_test(sys._getframe(1))
        and (data := lender.runtime_data(entry)) is not MISSING
    ):
        return data
    raise AttributeError(f"{type(entry).__name__!r} object has no attribute {name!r}")


class Lender:
    """Stands between one test and its child."""

    def __init__(self, lane: Lane) -> None:
        """Open `hass.data` and the config entries of the test's Home Assistant."""
        global _current  # noqa: PLW0603
        _current = self
        self._lane = lane
        self._hass = hass = lane.hass
        self._child: Features | None = None
        self.given: dict[Any, Any] = {}
        self._flow_data: dict[int, Any] = {}
        self._tickets = count(_FIRST_TICKET)
        self._own_code = tuple(f"homeassistant.components.{d}." for d in lane.domains)
        data: Any = LendingData(hass.data)
        data.lender = self
        hass.data = data
        entries = hass.config_entries
        for manager in (entries.flow, entries.options, entries.subentries):
            self._open_manager(manager)
        for name in _FORWARDING:
            self._open_forwarding(name)

    def close(self) -> None:
        """Lend no more."""
        global _current  # noqa: PLW0603
        _current = None

    def on_child(self, child: Features, context: Context) -> None:
        """Give a child that has started what the test has put aside for it."""
        self._child, self._child_context = child, context
        if self.given:
            self._lane.lent.add("hass.data")
            child.hass.data.update(self.given)
        self._flow_data = child[FlowRunner]._kept_data = (
            child[FlowRunner]._kept_data | self._flow_data
        )

    def is_for_test(self, frame: FrameType | None) -> bool:
        """Return whether a caller is the test, or integration code that it calls."""
        module = _module_of(frame)
        return not module.startswith(_NEVER) or f"{module}.".startswith(self._own_code)

    def are_both_sides(self, one: object, other: object, caller: FrameType) -> bool:
        """Return whether the test is comparing its `hass` with the child's."""
        sides = {id(self._hass), id(self._child and self._child.hass)}
        if other is None or {id(one), id(other)} != sides or not is_driving(caller):
            return False
        self._lane.lent.add("hass")
        return True

    def runtime_data(self, entry: ConfigEntry) -> Any:
        """Return what the integration keeps on its copy of one of main's entries."""
        if entry.domain not in self._lane.domains:
            return MISSING
        twin = self._child and self._child.hass.config_entries.async_get_entry(
            entry.entry_id
        )
        return self._lend(
            "runtime_data",
            vars(twin).get("runtime_data", MISSING) if twin else MISSING,
        )

    def data(self, key: Any, caller: FrameType) -> Any:
        """Return what the child has in `hass.data`."""
        if self._child is None or not self.is_for_test(caller):
            return MISSING
        return self._lend("hass.data", dict.get(self._child.hass.data, key, MISSING))

    def give(self, key: Any, value: Any, caller: FrameType) -> None:
        """Let the integration find what the test has put in `hass.data`."""
        if not self.is_for_test(caller) or _module_of(caller).startswith(_HARNESS):
            return
        self.given[key] = value
        if self._child:
            self._lane.lent.add("hass.data")
            self._child.hass.data[key] = value

    def take(self, key: Any, caller: FrameType) -> Any:
        """Remove and return what the child has in `hass.data`, for the test."""
        if not self.is_for_test(caller) or _module_of(caller).startswith(_HARNESS):
            return MISSING
        self.given.pop(key, None)
        if (value := self.data(key, caller)) is not MISSING and self._child:
            del self._child.hass.data[key]
        return value

    def component(self, component: EntityComponent[Any], caller: FrameType) -> Any:
        """Return an entity component. For the test, it has the real entities."""
        return (
            LendingComponent(self, component) if self.is_for_test(caller) else component
        )

    def entity(self, entity: Entity | None) -> Entity | None:
        """Return the real entity behind a proxy."""
        if not (isinstance(entity, ProxyEntity) and self._child):
            return entity
        self._lane.lent.add("entity")
        return self._child[EntityBridge].get(entity.handle)

    def flow(self, flow: Any) -> Any:
        """Return the real flow behind one of main's."""
        found = self._child and self._child[FlowRunner]._flows.get(flow.flow_id)
        return self._lend("flow", found[1]) if found else flow

    def forward(self, name: str, entry: ConfigEntry, *args: Any, **kwargs: Any) -> Any:
        """Set up or unload an entry's platforms in the child, if it is loaded."""
        if entry.state is not ConfigEntryState.LOADED:
            return None
        self._lane.lent.add("platforms")
        return self._async_forward(name, entry, *args, **kwargs)

    async def _async_forward(
        self, name: str, entry: ConfigEntry, *args: Any, **kwargs: Any
    ) -> Any:
        # With `mock_state`, an entry is loaded without any set-up, or any child.
        await self._lane.async_load(entry.domain)
        assert self._child
        entries = self._child.hass.config_entries
        twin = entries.async_get_known_entry(entry.entry_id)
        if twin.state is not entry.state:
            set_state(self._child.hass, twin, entry.state)
        method = of_class(entries, ChildEntries, name)
        result = await self._async_in_child(partial(method, twin, *args, **kwargs))
        self._lane.routed = True
        return result

    def ticket_for(self, data: Any) -> Any:
        """Keep a flow's data for the child, as if it had started the flow itself."""
        self._lane.lent.add("flow data")
        self._flow_data[number := next(self._tickets)] = data
        return Ticket(number)

    async def _async_in_child(self, work: Callable[[], Any]) -> Any:
        await self._lane.async_drain()
        context = self._child_context.copy()
        result = await self._hass.loop.create_task(work(), context=context)
        await self._lane.async_drain()
        return result

    def _lend(self, kind: str, value: Any) -> Any:
        if value is not MISSING:
            self._lane.lent.add(kind)
        return value

    def _open_manager(self, manager: Any) -> None:
        method = partial(of_class, manager, type(manager))
        flows: Any = LendingFlows(manager._progress)
        flows.lender = self
        manager._progress = flows

        async def async_init(handler: Any, *, data: Any = None, **kwargs: Any) -> Any:
            init = method("async_init")
            if not self.is_for_test(sys._getframe(1)):
                return await init(handler, data=data, **kwargs)
            if handler in self._lane.domains and not _is_data(data):
                data = self.ticket_for(data)
            return await self._async_finish(await init(handler, data=data, **kwargs))

        async def async_configure(*args: Any, **kwargs: Any) -> Any:
            is_for_test = self.is_for_test(sys._getframe(1))
            result = await method("async_configure")(*args, **kwargs)
            return await self._async_finish(result) if is_for_test else result

        vars(manager).update(async_init=async_init, async_configure=async_configure)

    def _open_forwarding(self, name: str) -> None:
        entries = self._hass.config_entries

        # So that `patch` puts an `AsyncMock` in its place.
        @markcoroutinefunction
        def forward(entry: ConfigEntry, *args: Any, **kwargs: Any) -> Any:
            method = of_class(entries, type(entries), name)
            return (
                self.is_for_test(sys._getframe(1))
                and entry.domain in self._lane.domains
                and self.forward(name, entry, *args, **kwargs)
            ) or method(entry, *args, **kwargs)

        vars(entries)[name] = forward

    async def _async_finish(self, result: Any) -> Any:
        """Put back the schema of a form, which has crossed as the frontend gets it."""
        if result["type"] in (FlowResultType.ABORT, FlowResultType.CREATE_ENTRY):
            await self._lane.async_drain()
        made = self._child and self._child[FlowRunner]._last_results.get(
            result["flow_id"]
        )
        if made and made.get("data_schema") is not None and "data_schema" in result:
            return {**result, "data_schema": made["data_schema"]}
        return result


def _module_of(frame: FrameType | None) -> str:
    while frame and frame.f_globals.get("__name__") in _GO_BETWEENS:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else _NEVER[0]


def _is_data(value: Any) -> bool:
    """Return whether main could have a value, or only the integration itself."""
    if isinstance(value, Mapping):
        return all(map(_is_data, value.values()))
    if type(value) in (list, set, tuple):
        return all(map(_is_data, value))
    return value is None or isinstance(
        value, BaseServiceInfo | Enum | float | int | str
    )
