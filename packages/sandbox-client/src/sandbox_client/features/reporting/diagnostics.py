"""Answers main's requests for diagnostics."""

import json

from homeassistant.helpers import device_registry as dr
from homeassistant.helpers.json import ExtendedJSONEncoder

from sandbox_protocol.messages.reporting import diagnostics_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner


class DiagnosticsRunner(Feature):
    """Calls the integrations' `diagnostics` platforms."""

    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Take main's requests."""
        self.channel.on_call(pb.GetDiagnostics, self._async_get)

    async def _async_get(self, request: pb.GetDiagnostics) -> pb.Diagnostics:
        hass = self.hass
        entry = hass.config_entries.async_get_known_entry(request.entry_id)
        platform = await self.integrations.async_platform(entry.domain, "diagnostics")
        if request.device_id:
            device = dr.async_get(hass).async_get(request.device_id)
            data = await platform.async_get_device_diagnostics(hass, entry, device)
        else:
            data = await platform.async_get_config_entry_diagnostics(hass, entry)
        return pb.Diagnostics(json=json.dumps(data, cls=ExtendedJSONEncoder))
