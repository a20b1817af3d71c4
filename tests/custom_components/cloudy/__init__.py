"""An integration that signs in with OAuth2."""

from homeassistant.components.application_credentials import (
    ClientCredential,
    async_import_client_credential,
)
from homeassistant.core import SupportsResponse
from homeassistant.helpers import config_entry_oauth2_flow as oauth2


async def async_setup(hass, config):
    if own := config.get("cloudy"):
        await async_import_client_credential(hass, "cloudy", ClientCredential(**own))

    async def who(call):
        entry = hass.config_entries.async_get_entry(call.data["entry_id"])
        response = await entry.runtime_data.async_request("GET", entry.data["api"])
        return await response.json()

    hass.services.async_register(
        "cloudy", "who", who, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_setup_entry(hass, entry):
    implementation = await oauth2.async_get_config_entry_implementation(hass, entry)
    entry.runtime_data = oauth2.OAuth2Session(hass, entry, implementation)
    await entry.runtime_data.async_ensure_token_valid()
    return True


async def async_unload_entry(hass, entry):
    return True


def server(hass):
    """Return the address of the server, which the test puts in the home's name."""
    return hass.config.location_name
