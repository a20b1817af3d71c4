"""Shows a child the states that it has been granted, and each change to them."""

from collections.abc import Callable
from typing import Any

from homeassistant.const import ATTR_RESTORED, EVENT_STATE_CHANGED, EVENT_STATE_REPORTED
from homeassistant.core import CALLBACK_TYPE, Context, Event, State, callback

from sandbox_protocol.messages.shared_home import reading_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import fitted
from sandbox_protocol.tables.grants import Kind

from ...access.grants.tokens import may_hold_token, without_tokens
from ...access.owners import owner_of
from ..base import Feature
from ..entities.proxy import ProxyIndex
from ..reporting.refusals import RefusalCollector
from .catch_up import CatchUp
from .shared_listeners import async_listen_to_states


class StateFeed(Feature):
    """Judges each state as it changes, so none passes after its grant has ended."""

    _catch_up = needs(CatchUp)
    _proxies = needs(ProxyIndex)
    _refusals = needs(RefusalCollector)

    def register(self) -> None:
        """Start with nothing shown."""
        # Whether each was shown with its tokens.
        self._shown: dict[str, bool] = {}
        self._listeners: list[CALLBACK_TYPE] = []
        self._too_large: set[str] = set()
        self.before_showing: dict[str, Callable[[str], None]] = {}
        """By domain, who has more to tell of an entity ahead of each of its states."""
        self._catch_up.show_change = self.show_change
        self.subscriptions += (
            self._stop_listening,
            async_listen_to_states(self.hass, self._on_overwritten, _is_set_by_hand),
        )

    @property
    def is_reading(self) -> bool:
        """Return whether any state is granted."""
        return bool(self._listeners)

    def review_all(self) -> None:
        """Show and withdraw states as the grants and the registries now have it."""
        hass, is_reading = self.hass, bool(self.authority.scope(Kind.READ))
        if not is_reading:
            self._stop_listening()
        elif not self._listeners:
            self._listeners = [
                hass.bus.async_listen(EVENT_STATE_CHANGED, self._on_changed),
                hass.bus.async_listen(
                    EVENT_STATE_REPORTED, self._on_reported, self._is_shown
                ),
            ]
        for entity_id in (
            hass.states.async_entity_ids() if is_reading else [*self._shown]
        ):
            self.review(entity_id)

    def review(self, entity_id: str) -> None:
        """Show or withdraw one state, if the child does not have it as it should."""
        state = self._catch_up.state_of(entity_id)
        if state is None or not self.authority.may_read_foreign(entity_id):
            self._withdraw(entity_id, Context())
        elif self._shown.get(entity_id) != self._has_tokens(entity_id):
            self._show(state, None)

    def _stop_listening(self) -> None:
        while self._listeners:
            self._listeners.pop()()

    def _has_tokens(self, entity_id: str) -> bool:
        scope = self.authority.scope
        # A camera's token gives its pictures, which watching it does anyway.
        return scope(Kind.TOKENS).has_entity(entity_id) or (
            entity_id.startswith("camera.")
            and scope(Kind.CAMERAS).has_entity(entity_id)
        )

    @callback
    def _on_changed(self, event: Event[Any]) -> None:
        if not self._catch_up.holds(event):
            data = event.data
            self.show_change(
                data["entity_id"], data["new_state"], event.context, data["old_state"]
            )

    def show_change(
        self,
        entity_id: str,
        state: State | None,
        context: Context,
        old: State | None = None,
    ) -> None:
        """Pass on a change, if it is granted. `old` is what the child has."""
        if state is not None and self.authority.may_read_foreign(entity_id):
            self._show(state, old)
        else:
            self._withdraw(entity_id, context)

    @callback
    def _on_overwritten(self, event: Event[Any]) -> None:
        """Pass on what a user has set, as the integration would hear it locally."""
        state = event.data["new_state"]
        if self._proxies.named(state.entity_id) is None:
            return
        message = self._message(state, has_tokens=False)
        message.attributes, message.is_own = self._attributes(state, False), True
        self.peer.push(message)

    @callback
    def _is_shown(self, data: Any) -> bool:
        return data["entity_id"] in self._shown

    @callback
    def _on_reported(self, event: Event[Any]) -> None:
        self.peer.push(
            pb.ShowReport(
                entity_id=event.data["entity_id"],
                last_reported=event.time_fired_timestamp,
                context=self.peer.contexts.show(event.context),
            )
        )

    def _withdraw(self, entity_id: str, context: Context) -> None:
        if self._shown.pop(entity_id, None) is not None:
            shown = self.peer.contexts.show(context)
            self.peer.push(pb.ShowState(entity_id=entity_id, context=shown))

    def _message(self, state: State, has_tokens: bool) -> pb.ShowState:
        return pb.ShowState(
            entity_id=state.entity_id,
            state=state.state if has_tokens else without_tokens(state.state),
            last_changed=state.last_changed_timestamp,
            last_updated=state.last_updated_timestamp,
            last_reported=state.last_reported_timestamp,
            context=self.peer.contexts.show(state.context),
        )

    def _show(self, state: State, old: State | None) -> None:
        entity_id = state.entity_id
        if tell := self.before_showing.get(state.domain):
            tell(entity_id)
        has_tokens = self._has_tokens(entity_id)
        message = self._message(state, has_tokens)
        if (
            old is None
            or old.attributes is not state.attributes
            or self._shown.get(entity_id) != has_tokens
        ):
            message.attributes = self._attributes(state, has_tokens)
        if entity_id not in self._shown:
            message.platform = owner_of(self.hass, entity_id) or ""
        self._shown[entity_id] = has_tokens
        self.peer.push(message)

    def _attributes(self, state: State, has_tokens: bool) -> bytes:
        values = self.values
        data, cut = fitted(values, state.attributes)
        if cut and state.entity_id not in self._too_large:
            self._too_large.add(state.entity_id)
            self._refusals.report_own(f"Reading {state.entity_id}", cut)
        if has_tokens or not may_hold_token(data):
            return data
        # Decoded, it has no objects left in which one could hide.
        return values.encode(without_tokens(values.decode_any_size(data)))


@callback
def _is_set_by_hand(data: Any) -> bool:
    """Return whether a state is one that no entity has written."""
    state = data["new_state"]
    return (
        state is not None
        and state.state_info is None
        and ATTR_RESTORED not in state.attributes
    )
