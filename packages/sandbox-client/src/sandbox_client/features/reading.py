"""The states of others that the child may read."""

from collections.abc import Iterable

from homeassistant.core import State, StateMachine

from .base import Feature
from .gaps import GapReporter

type _Domains = str | Iterable[str] | None


class StateReplica(Feature):
    """Holds main's states."""

    def register(self) -> None:
        """Watch the state machine, which is still empty."""
        self.hass.states = _WatchedStates(self.features.gaps)


class _WatchedStates(StateMachine):
    """Notices an integration asking for the state of someone else's entity."""

    __slots__ = ("_gaps",)

    def __init__(self, gaps: GapReporter) -> None:
        super().__init__(gaps.hass.bus, gaps.hass.loop)
        self._gaps = gaps

    def get(self, entity_id: str) -> State | None:
        if (state := super().get(entity_id)) is None:
            self._gaps.on_track((entity_id,))
        return state

    def async_all(self, domain_filter: _Domains = None) -> list[State]:
        self._on_list(domain_filter)
        return super().async_all(domain_filter)

    def async_entity_ids(self, domain_filter: _Domains = None) -> list[str]:
        self._on_list(domain_filter)
        return super().async_entity_ids(domain_filter)

    def _on_list(self, domain_filter: _Domains) -> None:
        if (who := self._gaps.asker()) and domain_filter != who:
            self._gaps.report("listing the states of", domain_filter or "all", who)
