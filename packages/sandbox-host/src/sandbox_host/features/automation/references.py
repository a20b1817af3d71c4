"""Tells a child which automations and scripts use its entities and devices.

Integrations ask before they retire an entity, and do so without awaiting. So the
answer goes ahead. It has a referrer's id and name, and nothing else that it does.
"""

from collections.abc import Iterator
import logging
from typing import Any

from homeassistant.config_entries import (
    SIGNAL_CONFIG_ENTRY_CHANGED,
    ConfigEntry,
    ConfigEntryChange,
    ConfigEntryState,
)
from homeassistant.const import (
    EVENT_HOMEASSISTANT_START,
    EVENT_HOMEASSISTANT_STARTED,
    STATE_UNAVAILABLE,
)
from homeassistant.core import Event, callback
from homeassistant.helpers import entity_registry as er
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.entity_component import DATA_INSTANCES

from sandbox_protocol.messages.automation import references_pb2 as pb
from sandbox_protocol.tables.components import REFERRERS

from ...model.limits import REFERENCES_SECONDS
from ..base import Feature
from ..hosted import HostedIntegration
from ..shared_home.shared_listeners import async_listen_to_states

_LOGGER = logging.getLogger(__name__)

_PREFIXES = tuple(f"{domain}." for domain in REFERRERS)


class ReferenceSender(Feature):
    """Keeps the child's copy current, above all before a set-up and at the start."""

    def register(self) -> None:
        """Listen from now on, so as to be ahead of the run state."""
        hass = self.hass
        self._sent = pb.References()
        later = Debouncer(
            hass,
            _LOGGER,
            cooldown=REFERENCES_SECONDS,
            immediate=False,
            function=self._send,
            background=True,
        )

        @callback
        def send_later(_: Event[Any]) -> None:
            later.async_schedule_call()

        self.listen(EVENT_HOMEASSISTANT_START, self._send)
        self.listen(EVENT_HOMEASSISTANT_STARTED, self._send)
        self.subscriptions += (
            later.async_shutdown,
            async_dispatcher_connect(hass, SIGNAL_CONFIG_ENTRY_CHANGED, self._on_entry),
            async_listen_to_states(hass, send_later, _comes_or_goes),
            hass.bus.async_listen(er.EVENT_ENTITY_REGISTRY_UPDATED, send_later),
        )

    def attach(self, hosted: HostedIntegration) -> None:
        """Send the references to one more integration."""
        self._send()

    @callback
    def _on_entry(self, change: ConfigEntryChange, entry: ConfigEntry) -> None:
        if (
            entry.state is ConfigEntryState.SETUP_IN_PROGRESS
            and entry.domain in self.integrations
        ):
            self._send()

    @callback
    def _send(self, _: Event[Any] | None = None) -> None:
        if (message := pb.References(referrers=self._referrers())) != self._sent:
            self._sent = message
            self.peer.push(message)

    def _referrers(self) -> Iterator[pb.Referrer]:
        registry = er.async_get(self.hass)

        def is_own(entity_id: str) -> bool:
            resolved = er.async_resolve_entity_id(registry, entity_id)
            return self.authority.owns_entity(resolved or entity_id)

        components = self.hass.data.get(DATA_INSTANCES, {})
        each: Any
        for component in filter(None, map(components.get, REFERRERS)):
            for each in component.entities:
                entities = sorted(filter(is_own, each.referenced_entities))
                devices = sorted(
                    filter(self.authority.own_device, each.referenced_devices)
                )
                if entities or devices:
                    row = registry.async_get(each.entity_id)
                    yield pb.Referrer(
                        entity_id=each.entity_id,
                        unique_id=row.unique_id if row else None,
                        name=row.name if row else None,
                        original_name=row.original_name if row else None,
                        entities=entities,
                        devices=devices,
                    )


@callback
def _comes_or_goes(data: Any) -> bool:
    """Return whether a change of state may be that of a referrer being reloaded."""
    if not data["entity_id"].startswith(_PREFIXES):
        return False
    states = (data["old_state"], data["new_state"])
    return any(each is None or each.state == STATE_UNAVAILABLE for each in states)
