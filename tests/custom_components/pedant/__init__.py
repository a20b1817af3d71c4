"""Validates its YAML with a function, and merges packages as dictionaries."""


async def async_setup(hass, config):
    hass.states.async_set("pedant.config", "valid", config["pedant"])
    return True
