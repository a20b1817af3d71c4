"""Lets main steer the child's voice satellites, whose base class works there."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from sandbox_protocol.messages.voice import satellites_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.entities import ENTITY_DOMAINS

from ...ha.voice import assist as seam
from ...ha.voice.set_ups import around_set_up
from ..base import Feature
from ..entities.entities import EntityBridge
from ..lifecycle.integrations import IntegrationRunner

_DOMAIN = "assist_satellite"


class SatelliteRunner(Feature):
    """The child's half of satellites."""

    entities = needs(EntityBridge)
    _after_integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Take main's messages."""
        self.channel.on_push(pb.SetState, self._on_state)
        self.channel.on_push(pb.Verified, self._on_verified)
        seam.open_verification(self.hass)
        around_set_up(self.hass, _DOMAIN, self._async_setting_up)

    @asynccontextmanager
    async def _async_setting_up(self) -> AsyncIterator[None]:
        yield
        # So that a call on the child's own satellite goes to main too.
        for name in ENTITY_DOMAINS[_DOMAIN].main_actions:
            self.hass.services.async_remove(_DOMAIN, name)

    def _on_state(self, message: pb.SetState) -> None:
        if satellite := self.entities.get(message.handle):
            module = import_module(f"homeassistant.components.{_DOMAIN}.entity")
            seam.set_state(satellite, module.AssistSatelliteState(message.state))

    def _on_verified(self, message: pb.Verified) -> None:
        seam.set_verified(self.hass, set(message.wake_words))
