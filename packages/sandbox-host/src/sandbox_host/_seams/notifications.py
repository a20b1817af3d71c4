"""The persistent notifications that are showing.

Home Assistant lists them to the frontend alone. Main must know whose one is before
a child may replace or dismiss it.
"""

from collections.abc import Mapping

from homeassistant.components.persistent_notification import Notification, helpers
from homeassistant.core import HomeAssistant

NEEDS = (f"{helpers.__name__}:_async_get_or_create_notifications",)


def showing(hass: HomeAssistant) -> Mapping[str, Notification]:
    """Return the notifications by their ids."""
    return helpers._async_get_or_create_notifications(hass)
