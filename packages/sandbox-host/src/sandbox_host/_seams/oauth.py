"""Main's OAuth2 callback, and the implementations that other components offer.

The callback accepts only a state that main has signed, and the secret must stay on
main. Providers can be asked publicly only all at once, and that of application
credentials needs the integration's own code.
"""

from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_entry_oauth2_flow as oauth2

NEEDS = (
    "homeassistant.helpers.config_entry_oauth2_flow:DATA_PROVIDERS",
    "homeassistant.helpers.config_entry_oauth2_flow:_encode_jwt",
)


def sign(hass: HomeAssistant, state: dict[str, Any]) -> str:
    """Return a state that main's callback accepts."""
    return oauth2._encode_jwt(hass, state)


async def async_offered(
    hass: HomeAssistant, domain: str, *, besides: str
) -> dict[str, oauth2.AbstractAuthorizationCodeImplementation]:
    """Return what all providers but one offer to an integration."""
    return {
        each.domain: each
        for name, provide in list(hass.data.get(oauth2.DATA_PROVIDERS, {}).items())
        if name != besides
        for each in await provide(hass, domain)
        if isinstance(each, oauth2.AbstractAuthorizationCodeImplementation)
    }
