"""The `diagnostics` platform of a sandboxed integration."""

import json
from typing import Any

from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers.device_registry import DeviceEntry

from sandbox_protocol.messages.reporting import diagnostics_pb2 as pb

from ..hosted import HostedIntegration


def diagnostics_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get(
        hass: HomeAssistant, entry: ConfigEntry, device: DeviceEntry | None = None
    ) -> Any:
        peer = await hosted.async_serving_peer()
        request = pb.GetDiagnostics(
            entry_id=entry.entry_id, device_id=device.id if device else ""
        )
        reply = await peer.call(request, pb.Diagnostics)
        return json.loads(reply.json)

    return {
        "async_get_config_entry_diagnostics": async_get,
        "async_get_device_diagnostics": async_get,
    }
