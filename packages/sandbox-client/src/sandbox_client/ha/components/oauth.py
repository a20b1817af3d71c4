"""The implementations that come of application credentials.

The component builds them in a private function, from a collection that it loads
from the disk. A child has only its own credentials, and gets them from main.
"""

from collections.abc import Sequence
from http import HTTPStatus
from typing import TYPE_CHECKING

from aiohttp import RequestInfo
from homeassistant import exceptions
from homeassistant.components import application_credentials
from homeassistant.core import HomeAssistant
from homeassistant.helpers import config_entry_oauth2_flow as oauth2
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

# Until 2026.12 there is one kind of implementation.
if TYPE_CHECKING or hasattr(oauth2, "AbstractOAuth2BaseImplementation"):
    Implementation = oauth2.AbstractOAuth2BaseImplementation
    CodeImplementation = oauth2.AbstractAuthorizationCodeImplementation
else:
    Implementation = CodeImplementation = oauth2.AbstractOAuth2Implementation

_NO_REQUEST = RequestInfo(URL(), "POST", CIMultiDictProxy(CIMultiDict()))


def reauth_error(domain: str) -> Exception:
    """Return the error for a token that was refused."""
    return exceptions.OAuth2TokenRequestReauthError(
        domain=domain, request_info=_NO_REQUEST, status=HTTPStatus.UNAUTHORIZED
    )


def connection_error(domain: str) -> Exception:
    """Return the error for a token that could not be had for now."""
    if hasattr(exceptions, "OAuth2TokenRequestConnectionError"):
        return exceptions.OAuth2TokenRequestConnectionError(domain=domain)
    # That class came with 2026.10.
    return exceptions.OAuth2TokenRequestTransientError(
        domain=domain, request_info=_NO_REQUEST, status=HTTPStatus.SERVICE_UNAVAILABLE
    )


def open_collection(hass: HomeAssistant, collection: object) -> None:
    """Put an object in the place of the stored credentials."""
    hass.data[str(application_credentials.DATA_COMPONENT)] = collection


async def async_implementations(
    hass: HomeAssistant, domain: str
) -> Sequence[Implementation]:
    """Return an implementation for each of an integration's credentials."""
    return await application_credentials._async_provide_implementation(hass, domain)
