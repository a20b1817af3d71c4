"""The user for whom Home Assistant signs a path when no one else is asking.

`http` makes that read-only user, and offers no way to get it.
"""

from homeassistant.auth.models import User
from homeassistant.components.http import auth
from homeassistant.core import HomeAssistant


def content_user(hass: HomeAssistant) -> User | None:
    """Return the user, unless it has been deleted."""
    token = hass.auth.async_get_refresh_token(hass.data[auth.STORAGE_KEY])
    return token.user if token else None
