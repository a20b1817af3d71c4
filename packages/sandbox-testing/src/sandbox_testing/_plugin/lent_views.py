"""The containers on main in which a test looks for the integration's objects."""

import sys
from types import FrameType
from typing import Any, Protocol

from homeassistant.helpers.entity import Entity
from homeassistant.helpers.entity_component import EntityComponent

MISSING: Any = object()


class Source(Protocol):
    """What these containers ask of the `Lender`, which documents each."""

    given: dict[Any, Any]

    def is_for_test(self, frame: FrameType | None) -> bool: ...
    def data(self, key: Any, caller: FrameType) -> Any: ...
    def give(self, key: Any, value: Any, caller: FrameType) -> None: ...
    def take(self, key: Any, caller: FrameType) -> Any: ...
    def component(self, component: EntityComponent[Any], caller: FrameType) -> Any: ...
    def entity(self, entity: Entity | None) -> Entity | None: ...
    def flow(self, flow: Any) -> Any: ...


class LendingData(dict[Any, Any]):
    """Main's `hass.data`, behind which a test finds the child's."""

    __slots__ = ("lender",)
    lender: Source

    def _find(self, key: Any, caller: FrameType) -> Any:
        value = dict.get(self, key, MISSING)
        if value is MISSING or key in self.lender.given:
            lent = self.lender.data(key, caller)
            return value if lent is MISSING else lent
        if isinstance(value, EntityComponent):
            return self.lender.component(value, caller)
        if key == "entity_components" and self.lender.is_for_test(caller):
            return {k: self.lender.component(v, caller) for k, v in value.items()}
        return value

    def __getitem__(self, key: Any) -> Any:
        if (value := self._find(key, sys._getframe(1))) is MISSING:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return self._find(key, sys._getframe(1)) is not MISSING

    def get(self, key: Any, default: Any = None, /) -> Any:
        value = self._find(key, sys._getframe(1))
        return default if value is MISSING else value

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        self.lender.give(key, value, sys._getframe(1))

    def _take(self, key: Any, default: Any, caller: FrameType) -> Any:
        is_mains = super().__contains__(key) and key not in self.lender.given
        lent = MISSING if is_mains else self.lender.take(key, caller)
        own = super().pop(key, default)
        if (value := own if lent is MISSING else lent) is MISSING:
            raise KeyError(key)
        return value

    def pop(self, key: Any, default: Any = MISSING, /) -> Any:
        return self._take(key, default, sys._getframe(1))

    def __delitem__(self, key: Any) -> None:
        self._take(key, MISSING, sys._getframe(1))

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        if (value := self._find(key, sys._getframe(1))) is MISSING:
            super().__setitem__(key, value := default)
            self.lender.give(key, value, sys._getframe(1))
        return value


class LendingFlows(dict[str, Any]):
    """A manager's flows in progress, among which a test finds the child's."""

    __slots__ = ("lender",)
    lender: Source

    def _find(self, flow: Any, caller: FrameType) -> Any:
        return self.lender.flow(flow) if self.lender.is_for_test(caller) else flow

    def __getitem__(self, key: str) -> Any:
        return self._find(super().__getitem__(key), sys._getframe(1))

    def get(self, key: str, default: Any = None, /) -> Any:
        if key not in self:
            return default
        return self._find(super().__getitem__(key), sys._getframe(1))


class LendingComponent:
    """One of main's entity components, as a test sees it."""

    def __init__(self, lender: Source, component: EntityComponent[Any]) -> None:
        vars(self).update(_lender=lender, _component=component)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._component, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._component, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._component, name)

    @property
    def entities(self) -> list[Entity]:
        return [self._lender.entity(each) for each in self._component.entities]

    def get_entity(self, entity_id: str) -> Any:
        return self._lender.entity(self._component.get_entity(entity_id))
