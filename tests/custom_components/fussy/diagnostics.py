from datetime import timedelta
from fractions import Fraction

from homeassistant.components.diagnostics import async_redact_data


async def async_get_config_entry_diagnostics(hass, entry):
    return {
        "data": async_redact_data(entry.data, {"password"}),
        "odd": [timedelta(seconds=3), Fraction(1, 3)],
    }


async def async_get_device_diagnostics(hass, entry, device):
    return {"name": device.name}
