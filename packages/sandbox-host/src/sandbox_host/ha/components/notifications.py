"""The persistent notifications that are showing.

Home Assistant lists them to the frontend alone. Main must know whose one is before
a child may replace or dismiss it.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from homeassistant.components import persistent_notification
from homeassistant.components.persistent_notification import Notification
from homeassistant.core import HomeAssistant

# Until 2026.12 the component is one module.
if TYPE_CHECKING or hasattr(persistent_notification, "helpers"):
    from homeassistant.components.persistent_notification import helpers
else:
    helpers = persistent_notification


def showing(hass: HomeAssistant) -> Mapping[str, Notification]:
    """Return the notifications by their ids."""
    return helpers._async_get_or_create_notifications(hass)
