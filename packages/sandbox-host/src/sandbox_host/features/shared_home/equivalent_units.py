"""The `recorder` platform of a sandboxed integration."""

from typing import Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.messages.shared_home.statistics_pb2 import EquivalentUnits
from sandbox_protocol.ordering import needs

from ..base import Feature, require_size
from ..hosted import HostedIntegration
from .statistics import StatisticsBridge


def recorder_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    def async_custom_equivalent_units(hass: HomeAssistant) -> dict[str, Any]:
        peer = hosted.running_peer
        return peer.feature(UnitReceiver).of(hosted.domain) if peer else {}

    return {"async_custom_equivalent_units": async_custom_equivalent_units}


class UnitReceiver(Feature):
    """Keeps what each integration last said. The recorder validates it."""

    _statistics = needs(StatisticsBridge)

    def register(self) -> None:
        """Take the child's reports."""
        self._units: dict[str, dict[str, Any]] = {}
        self.peer.on_push(EquivalentUnits, self._on_units)

    def of(self, domain: str) -> dict[str, Any]:
        """Return an integration's equivalent units, for its own entities."""
        units = self._units.get(domain, {})
        return {each: units[each] for each in self._statistics.own_of(units)}

    def _on_units(self, message: EquivalentUnits) -> None:
        require_size("A table of units", len(message.units), MAX_RECORD_BYTES)
        self._units[message.domain] = self.values.decode_dict(message.units)
