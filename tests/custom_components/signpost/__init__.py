"""Tells the home's address, as an integration with a webhook does."""

import sys

from homeassistant.core import SupportsResponse, callback
from homeassistant.helpers.network import get_url, is_hass_url


async def async_setup(hass, config):
    @callback
    def point(call):
        return {
            "url": get_url(hass, prefer_external=True),
            "is home": is_hass_url(hass, "https://home.invalid/api"),
            "has the cloud's code": "homeassistant.components.cloud" in sys.modules,
        }

    hass.services.async_register(
        "signpost", "point", point, supports_response=SupportsResponse.ONLY
    )
    return True
