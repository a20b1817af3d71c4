"""Answers the energy dashboard's requests for solar forecasts."""

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.shared_home.energy_pb2 import GetSolarForecast
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner


class EnergyRunner(Feature):
    """Calls the integrations' `energy` platforms."""

    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Take main's requests."""
        self.channel.on_call(GetSolarForecast, self._async_get)

    async def _async_get(self, request: GetSolarForecast) -> Value:
        entry = self.hass.config_entries.async_get_known_entry(request.entry_id)
        platform = await self.integrations.async_platform(entry.domain, "energy")
        return self.answer(
            await platform.async_get_solar_forecast(self.hass, entry.entry_id)
        )
