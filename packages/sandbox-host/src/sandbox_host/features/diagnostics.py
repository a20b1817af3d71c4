"""The `diagnostics` platform of a sandboxed integration."""

import json
from typing import TYPE_CHECKING, Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers.device_registry import DeviceEntry

from sandbox_protocol.messages import diagnostics_pb2 as pb

if TYPE_CHECKING:
    from ..stand_in import StandIn


def diagnostics_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get(
        hass: HomeAssistant, entry: ConfigEntry, device: DeviceEntry | None = None
    ) -> Any:
        bridge = await stand_in.async_serving_bridge()
        request = pb.GetDiagnostics(
            entry_id=entry.entry_id, device_id=device.id if device else ""
        )
        reply = await bridge.call(request, pb.Diagnostics)
        return json.loads(reply.json)

    return {
        "async_get_config_entry_diagnostics": async_get,
        "async_get_device_diagnostics": async_get,
    }
