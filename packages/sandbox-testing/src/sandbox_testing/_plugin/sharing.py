"""Takes a test's mocks to the integration, and keeps them from host and client.

A child has its own config entries, actions and registries, with methods of their own.
A mock of main's would pass it by.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
import sys
from typing import Any
from unittest.mock import Mock

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant, StateMachine
from homeassistant.helpers import (
    area_registry as ar,
    device_registry as dr,
    entity_registry as er,
)

from .lane import Lane
from .mocks import of_class

_SHARED: dict[Callable[[HomeAssistant], Any], tuple[str, ...]] = {
    lambda hass: hass.config_entries: (
        "async_forward_entry_setups",
        "async_forward_entry_unload",
        "async_reload",
        "async_remove",
        "async_schedule_reload",
        "async_setup",
        "async_unload",
        "async_unload_platforms",
        "async_update_entry",
    ),
    lambda hass: hass.config_entries.flow: ("async_init",),
    lambda hass: hass.services: (
        "async_call",
        "async_services",
        "async_services_for_domain",
        "has_service",
        "supports_response",
    ),
    ar.async_get: ("async_get_area",),
    dr.async_get: ("async_get", "async_remove_device"),
    er.async_get: ("async_get", "async_remove"),
}
_SIDES = ("sandbox_client.", "sandbox_host.")
_get_state = StateMachine.get


def share_mocks(lane: Lane, child: HomeAssistant) -> None:
    """Have a child call a test's mock of one of main's methods, while there is one."""
    for find, names in _SHARED.items():
        base = type(own := find(child))
        _extend(own, {name: _Shared(lane, find, base, name) for name in names})
    keep_states_real(child)


def keep_states_real(hass: HomeAssistant) -> None:
    """Give host and client real states, when a test has replaced `StateMachine.get`."""
    _extend(hass.states, {"get": _RealStates(type(hass.states))})


def _extend(target: object, members: dict[str, Any]) -> None:
    base = type(target)
    alike = {"__module__": base.__module__, "__slots__": ()}
    target.__class__ = type(base.__name__, (base,), alike | members)


@dataclass
class _Shared:
    """Adds no frame to a call, as the client tells its callers by the stack."""

    lane: Lane
    find: Callable[[HomeAssistant], Any]
    base: type
    name: str

    def __set__(self, own: object, value: object) -> None:
        vars(own)[self.name] = value

    def __delete__(self, own: object) -> None:
        del vars(own)[self.name]

    def __get__(self, own: object, _: type) -> Any:
        if own is None:
            return getattr(self.base, self.name)
        main = self.lane.hass
        if (mock := _mock_of(self.find(main), self.name)) is None:
            return _set_on(own, self.name) or of_class(own, self.base, self.name)

        def call(*args: Any, **kwargs: Any) -> Any:
            self.lane.lent.add("mock")
            return mock(*(_on_main(main, each) for each in args), **kwargs)

        return call


def _set_on(target: object, name: str) -> Any:
    return getattr(target, "__dict__", {}).get(name)


def _mock_of(target: object, name: str) -> Mock | None:
    """Return what replaces a method. A spy runs main's, so its calls take the wire."""
    for found in (_set_on(target, name), getattr(type(target), name, None)):
        if isinstance(found, Mock) and found._mock_wraps is None:
            return found
    return None


def _on_main(hass: HomeAssistant, value: Any) -> Any:
    if isinstance(value, ConfigEntry):
        return hass.config_entries.async_get_entry(value.entry_id) or value
    return value


@dataclass
class _RealStates:
    """Stands for `get` of a state machine."""

    base: type

    def __get__(self, states: StateMachine | None, _: type) -> Any:
        if states is None:
            return vars(StateMachine)["get"]
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.startswith(_SIDES) and vars(StateMachine)["get"] is not _get_state:
            return partial(_get_state, states)
        return of_class(states, self.base, "get")
