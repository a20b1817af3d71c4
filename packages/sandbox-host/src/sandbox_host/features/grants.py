"""What one process may see and do: the grants of all the integrations in it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from homeassistant.core import callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.dispatcher import async_dispatcher_connect

from sandbox_protocol.messages.grants_pb2 import Ask
from sandbox_protocol.tables.grants import Kind

from ..errors import GrantError
from ..grants.asks import DATA_ASKS
from ..grants.kinds import KINDS, Grant
from ..grants.picks import Pick
from ..grants.scope import Scope
from ..grants.store import DATA_GRANTS, SIGNAL_GRANTS
from ..owners import owner_of
from .base import Feature

if TYPE_CHECKING:
    from ..stand_in import StandIn

# Main sees for itself when it refuses any other kind.
_NOTICED_BY_CHILD = (Kind.READ, Kind.LISTEN)


class GrantKeeper(Feature):
    """Answers the other features, and tells them when the answers change."""

    def register(self) -> None:
        """Follow the grants, and take the child's asks."""
        self._values = dict.fromkeys(Kind, frozenset[str]())
        self._scopes: dict[Kind, Scope] = {}
        self.channel.on_push(Ask, self._on_ask)
        self.subscriptions.append(
            async_dispatcher_connect(self.hass, SIGNAL_GRANTS, self._on_grants)
        )

    def attach(self, stand_in: StandIn) -> None:
        """Add the integration's grants, before it is set up."""
        self._on_grants(stand_in.domain)

    def granted(self, kind: Kind) -> frozenset[str]:
        """Return the values of one kind."""
        return self._values[kind]

    def scope(self, kind: Kind) -> Scope:
        """Return what the values of a kind that names entities stand for."""
        if kind not in self._scopes:
            self._scopes[kind] = Scope(self.hass, self._values[kind])
        return self._scopes[kind]

    def allows(self, kind: Kind, value: str) -> bool:
        """Return whether the grants of a kind cover a value."""
        return KINDS[kind].rule.covers(self.hass, self._values[kind], value)

    def is_own(self, entity_id: str) -> bool:
        """Return whether an entity is the child's, which needs no grant for it."""
        bridge = self.bridge
        owner = owner_of(self.hass, entity_id) or bridge.states.owner(entity_id)
        return owner in bridge.hosted

    def ask(self, integration: str, kind: Kind, value: str) -> None:
        """Offer the user a grant that one of the child's integrations lacks."""
        domain = self.bridge.own_integration(integration).domain
        self.hass.data[DATA_ASKS].async_add(domain, kind, value)

    def take_picks(self, integration: str, picks: Iterable[Pick]) -> None:
        """Grant what a user has picked in a form, and offer what was pre-filled."""
        registry, chosen = er.async_get(self.hass), set()
        for value, is_users in picks:
            name = er.async_resolve_entity_id(registry, value) or value
            if owner_of(self.hass, name) == integration:
                continue
            if is_users:
                with suppress(GrantError):
                    chosen.add(Grant.checked(Kind.READ, name))
            else:
                self.ask(integration, Kind.READ, name)
        self.hass.data[DATA_GRANTS].async_change(integration, add=chosen)

    def _on_ask(self, message: Ask) -> None:
        if message.kind == Kind.FILES:
            self.bridge.config_files.on_sought(message.integration, message.value)
        elif message.kind in _NOTICED_BY_CHILD:
            self.ask(message.integration, Kind(message.kind), message.value)

    @callback
    def _on_grants(self, domain: str) -> None:
        if domain in (hosted := self.bridge.hosted):
            grants = self.hass.data[DATA_GRANTS]
            self._values = {kind: grants.values(hosted, kind) for kind in Kind}
            self._scopes.clear()
            self.bridge.async_grants_changed()
