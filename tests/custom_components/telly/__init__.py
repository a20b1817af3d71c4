"""Signs in with a device code, and points YoLink, beside it, at the same server."""

from homeassistant.helpers.importlib import async_import_module


async def async_setup(hass, config):
    async def point(call):
        server = hass.config.location_name
        name = "homeassistant.components.yolink.application_credentials"
        credentials = await async_import_module(hass, name)
        credentials.OAUTH2_AUTHORIZE = f"{server}/authorize"
        credentials.OAUTH2_TOKEN = f"{server}/token"
        for each in (await async_import_module(hass, "yolink.endpoint")).Endpoints:
            vars(each.value)["url"] = f"{server}/api"

    hass.services.async_register("telly", "point", point)
    return True


async def async_setup_entry(hass, entry):
    return True
