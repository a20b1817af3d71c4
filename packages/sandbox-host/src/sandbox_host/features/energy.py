"""The `energy` platform of a sandboxed integration."""

from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.messages.energy_pb2 import GetSolarForecast

from ..errors import SandboxUnavailableError
from .base import require_storable

if TYPE_CHECKING:
    from ..stand_in import StandIn


def energy_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_get_solar_forecast(hass: HomeAssistant, entry_id: str) -> Any:
        try:
            bridge = await stand_in.async_serving_bridge()
            forecast = await bridge.async_ask(GetSolarForecast(entry_id=entry_id))
        except SandboxUnavailableError:
            # An error would cost the user every other integration's forecast.
            return None
        require_storable({"forecast": forecast})
        return forecast

    return {"async_get_solar_forecast": async_get_solar_forecast}
