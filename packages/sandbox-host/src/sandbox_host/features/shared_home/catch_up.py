"""Gives a new process what its integrations have missed, once they listen again."""

from collections.abc import Callable
from itertools import chain
import logging
from typing import Any

from homeassistant.const import EVENT_STATE_CHANGED
from homeassistant.core import Context, Event, State

from sandbox_protocol.ordering import needs

from ...access.grants.store import DATA_GRANTS
from ...model.group_state import Phase
from ..base import Feature
from ..hosted import HostedIntegration
from ..lifecycle.core import CoreConfigSender
from .missed import MissedEvents

_LOGGER = logging.getLogger(__name__)


class CatchUp(Feature):
    """Holds back from a new process what it cannot hear yet."""

    # The child hears that Home Assistant has started before what it has missed.
    _after_core = needs(CoreConfigSender)

    show_change: Callable[[str, State | None, Context], None]
    pass_on: Callable[[Event[Any]], None]
    """These deliver. The features for states and for events each set their own."""

    def register(self) -> None:
        """Start with nothing missed."""
        self._missed: list[MissedEvents] = []
        self.subscriptions.append(self._let_go)

    def attach(self, hosted: HostedIntegration) -> None:
        """Take up what the integration has missed."""
        missed = hosted.presence.missed
        if missed and missed not in self._missed:
            self._missed.append(missed.hold(self))

    def state_of(self, entity_id: str) -> State | None:
        """Return the state that the process is to start with."""
        for missed in self._missed:
            if entity_id in missed.before:
                return missed.before[entity_id]
        return self.hass.states.get(entity_id)

    def holds(self, event: Event[Any]) -> bool:
        """Return whether an event has to wait for its turn."""
        return bool(self._missed) and any(id(event) in e.events for e in self._missed)

    def forget(self, event_type: str, context: Context) -> None:
        """Leave out the event that the process has just caused, and knows of."""
        for missed in self._missed:
            for key, event in reversed(missed.events.items()):
                if event.context is context and event.event_type == event_type:
                    del missed.events[key]
                    break

    def recovered(self) -> None:
        """Deliver, if that was all that it waited for."""
        self._review()

    def absence_ended(self) -> None:
        """Likewise."""
        self._review()

    def _review(self) -> None:
        """Deliver, unless an integration that may hear others is still away.

        Many listen only once they have heard that Home Assistant has started.
        """
        if self.group.backlog.is_due:
            return
        grants = self.hass.data[DATA_GRANTS]
        if not self._missed or any(
            each.presence.phase is Phase.AWAY and grants.held(domain)
            for domain, each in self.integrations.items()
        ):
            return
        taken = self._missed
        self._let_go()
        for hosted in self.integrations.values():
            hosted.presence.forget_missed()
        events = dict(chain.from_iterable(each.events.items() for each in taken))
        in_order = list(events.values())
        if len(taken) > 1:
            in_order.sort(key=lambda each: each.time_fired_timestamp)
        self._deliver(in_order, {name for each in taken for name in each.before})
        if dropped := max(each.dropped for each in taken):
            group = self.group.name
            _LOGGER.warning("Sandbox %s has missed %d older events", group, dropped)

    def _deliver(self, events: list[Event[Any]], changed: set[str]) -> None:
        for event in events:
            if event.event_type == EVENT_STATE_CHANGED:
                entity_id = event.data["entity_id"]
                changed.discard(entity_id)
                self.show_change(entity_id, event.data["new_state"], event.context)
            else:
                self.pass_on(event)
        # Every change of these was among the dropped.
        for entity_id in changed:
            self.show_change(entity_id, self.hass.states.get(entity_id), Context())

    def _let_go(self) -> None:
        missed, self._missed = self._missed, []
        for each in missed:
            each.release(self)
