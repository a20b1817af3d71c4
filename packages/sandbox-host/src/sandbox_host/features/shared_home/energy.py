"""The `energy` platform of a sandboxed integration."""

from typing import Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.shared_home.energy_pb2 import GetSolarForecast

from ...model.errors import SandboxUnavailableError
from ..base import require_storable
from ..hosted import HostedIntegration


def energy_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get_solar_forecast(hass: HomeAssistant, entry_id: str) -> Any:
        try:
            peer = await hosted.async_serving_peer()
            forecast = await peer.async_ask(GetSolarForecast(entry_id=entry_id))
        except SandboxUnavailableError:
            # An error would cost the user every other integration's forecast.
            return None
        require_storable({"forecast": forecast})
        return forecast

    return {"async_get_solar_forecast": async_get_solar_forecast}
