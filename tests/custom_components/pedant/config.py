"""Fails in each way that a validator can."""

from homeassistant.exceptions import HomeAssistantError

PACKAGE_MERGE_HINT = "dict"


async def async_validate_config(hass, config):
    if "refuse" in config["pedant"]:
        raise HomeAssistantError("Not like this")
    if "crash" in config["pedant"]:
        raise ValueError("Oh dear")
    return config
