"""Main's OAuth2 callback, and the implementations that other components offer.

The callback accepts only a state that main has signed, and the secret must stay on
main. Providers can be asked publicly only all at once, and that of application
credentials needs the integration's own code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import (
    ConfigEntryAuthFailed,
    ConfigEntryNotReady,
    OAuth2TokenRequestError,
    OAuth2TokenRequestReauthError,
)
from homeassistant.helpers import config_entry_oauth2_flow as oauth2

# Until 2026.12 this is the only kind of implementation.
if TYPE_CHECKING or hasattr(oauth2, "AbstractAuthorizationCodeImplementation"):
    _CodeImplementation = oauth2.AbstractAuthorizationCodeImplementation
else:
    _CodeImplementation = oauth2.AbstractOAuth2Implementation

# Until 2026.10 Home Assistant raises the plain error.
UnknownImplementationError: type[Exception] = getattr(
    oauth2, "UnknownImplementationError", ValueError
)


@contextmanager
def classed_token_errors() -> Iterator[None]:
    """Give token errors the base classes by which they cross, as 2026.10 does."""
    try:
        yield
    except ConfigEntryAuthFailed, ConfigEntryNotReady:
        raise
    except OAuth2TokenRequestReauthError as err:
        raise ConfigEntryAuthFailed(str(err)) from err
    except OAuth2TokenRequestError as err:
        raise ConfigEntryNotReady(str(err)) from err


def sign(hass: HomeAssistant, state: dict[str, Any]) -> str:
    """Return a state that main's callback accepts."""
    return oauth2._encode_jwt(hass, state)


async def async_offered(
    hass: HomeAssistant, domain: str, *, besides: str
) -> dict[str, _CodeImplementation]:
    """Return what all providers but one offer to an integration."""
    return {
        each.domain: each
        for name, provide in list(hass.data.get(oauth2.DATA_PROVIDERS, {}).items())
        if name != besides
        for each in await provide(hass, domain)
        if isinstance(each, _CodeImplementation)
    }
