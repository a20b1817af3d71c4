"""The implementations that come of application credentials.

The component builds them in a private function, from a collection that it loads
from the disk. A child has only its own credentials, and gets them from main.
"""

from collections.abc import Sequence

from homeassistant.components import application_credentials
from homeassistant.core import HomeAssistant
from homeassistant.helpers.config_entry_oauth2_flow import (
    AbstractOAuth2BaseImplementation,
)

NEEDS = (
    "homeassistant.components.application_credentials:DATA_COMPONENT",
    "homeassistant.components.application_credentials:_async_provide_implementation",
)


def open_collection(hass: HomeAssistant, collection: object) -> None:
    """Put an object in the place of the stored credentials."""
    hass.data[str(application_credentials.DATA_COMPONENT)] = collection


async def async_implementations(
    hass: HomeAssistant, domain: str
) -> Sequence[AbstractOAuth2BaseImplementation]:
    """Return an implementation for each of an integration's credentials."""
    return await application_credentials._async_provide_implementation(hass, domain)
