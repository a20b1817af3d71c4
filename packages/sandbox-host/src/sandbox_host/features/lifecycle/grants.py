"""Follows the grants of the integrations in a process, and takes their asks."""

from homeassistant.core import callback
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)

from sandbox_protocol.messages.lifecycle.grants_pb2 import Ask
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import OF_ENTRY, OF_INTEGRATION, Kind

from ...access.grants.store import SIGNAL_GRANTS
from ..base import Feature
from ..hosted import SIGNAL_CONFIGURED, HostedIntegration
from ..shared_home.catch_up import CatchUp
from ..storage.config_files import ConfigFileWatcher
from .integrations import IntegrationBridge
from .set_up_searches import SetUpSearches

# Main sees for itself when it refuses any other kind.
_NOTICED_BY_CHILD = (Kind.READ, Kind.LISTEN, Kind.USE)


class GrantKeeper(Feature):
    """Keeps the authority's grants current, and tells the features of each change."""

    _config_files = needs(ConfigFileWatcher)
    _searches = needs(SetUpSearches)
    # Granted states go down as it attaches an integration. The child must know that
    # by then, and start with the states that the last process had.
    _after_catch_up = needs(CatchUp)
    _after_integrations = needs(IntegrationBridge)

    def register(self) -> None:
        """Follow the grants, and take the child's asks."""
        self.peer.on_push(Ask, self._on_ask)
        self.subscriptions.append(
            async_dispatcher_connect(self.hass, SIGNAL_GRANTS, self._on_grants)
        )

    def attach(self, hosted: HostedIntegration) -> None:
        """Add the integration's grants, before it is set up."""
        self._on_grants(hosted.domain)
        async_dispatcher_send(self.hass, SIGNAL_CONFIGURED, hosted.domain)

    def _on_ask(self, message: Ask) -> None:
        domain, value = message.integration, message.value
        if message.kind == Kind.READ and value.startswith(OF_ENTRY):
            entries = self.hass.config_entries
            entry = entries.async_get_entry(value.removeprefix(OF_ENTRY))
            if entry is None or self.authority.hosts(entry.domain):
                return
            value = f"{OF_INTEGRATION}{entry.domain}"
        if message.kind == Kind.BLUETOOTH_SCAN:
            if bluetooth := self.peer.optional_feature("BluetoothBridge"):
                bluetooth.on_sought(domain, value)
            return
        if message.kind == Kind.FILES:
            self._config_files.on_sought(domain, value)
        elif message.kind in _NOTICED_BY_CHILD:
            self.authority.ask(domain, Kind(message.kind), value)
        else:
            return
        if message.is_search:
            self._searches.note(domain, Kind(message.kind), value)

    @callback
    def _on_grants(self, domain: str) -> None:
        if domain in self.integrations:
            self.authority.update_grants()
            self.peer.async_grants_changed()
