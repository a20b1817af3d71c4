from homeassistant.components.application_credentials import AuthorizationServer

from . import server


async def async_get_authorization_server(hass):
    return AuthorizationServer(f"{server(hass)}/authorize", f"{server(hass)}/token")


async def async_get_description_placeholders(hass):
    return {"console": "the console"}
