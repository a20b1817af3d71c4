"""The `recorder` platform of a sandboxed integration."""

from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.limits import MAX_RECORD_BYTES
from sandbox_protocol.messages.statistics_pb2 import EquivalentUnits

from .base import Feature, require_size

if TYPE_CHECKING:
    from ..stand_in import StandIn


def recorder_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""

    def async_custom_equivalent_units(hass: HomeAssistant) -> dict[str, Any]:
        bridge = stand_in.running_bridge
        return bridge.units.of(stand_in.domain) if bridge else {}

    return {"async_custom_equivalent_units": async_custom_equivalent_units}


class UnitReceiver(Feature):
    """Keeps what each integration last said. The recorder validates it."""

    def register(self) -> None:
        """Take the child's reports."""
        self._units: dict[str, dict[str, Any]] = {}
        self.channel.on_push(EquivalentUnits, self._on_units)

    def of(self, domain: str) -> dict[str, Any]:
        """Return an integration's equivalent units, for its own entities."""
        units = self._units.get(domain, {})
        return {each: units[each] for each in self.bridge.statistics.own_of(units)}

    def _on_units(self, message: EquivalentUnits) -> None:
        self.bridge.own_integration(message.domain)
        require_size("A table of units", len(message.units), MAX_RECORD_BYTES)
        self._units[message.domain] = self.values.decode_dict(message.units)
