"""A kettle that uses each thing that tests are fond of replacing."""

import os

from homeassistant.core import SupportsResponse
from homeassistant.helpers import config_validation as cv

from .device import Kettle

DOMAIN = "kettle"
CONFIG_SCHEMA = cv.empty_config_schema(DOMAIN)


async def async_setup(hass, config):
    async def where(call):
        return {"pid": os.getpid(), "hass": str(id(hass))}

    async def boil(call):
        hass.async_create_task(hass.data[DOMAIN].async_boil(), eager_start=False)

    hass.services.async_register(
        DOMAIN, "where", where, supports_response=SupportsResponse.ONLY
    )
    hass.services.async_register(DOMAIN, "boil", boil)
    return True


async def async_setup_entry(hass, entry):
    entry.runtime_data = hass.data[DOMAIN] = Kettle(hass, entry)
    await entry.runtime_data.async_config_entry_first_refresh()
    await hass.config_entries.async_forward_entry_setups(entry, ["sensor"])
    return True


async def async_unload_entry(hass, entry):
    return await hass.config_entries.async_unload_platforms(entry, ["sensor"])
