"""Offers a way to sign in from main, as the cloud's account linking does."""

from homeassistant.helpers import config_entry_oauth2_flow as oauth2


async def async_setup(hass, config):
    async def provide(hass, domain):
        url = hass.config.location_name
        return [
            oauth2.LocalOAuth2Implementation(
                hass, "broker", "broker", "secret", f"{url}/authorize", f"{url}/token"
            )
        ]

    oauth2.async_add_implementation_provider(hass, "broker", provide)
    return True
