"""The logbook platform, which describes the calls that sandboxes make."""

from collections.abc import Callable

from homeassistant.core import HomeAssistant, callback

from .features.actions.attribution import entry_for
from .model.const import DOMAIN, EVENT_ACTION


@callback
def async_describe_events(hass: HomeAssistant, register: Callable[..., None]) -> None:
    """Describe the event that goes before a call."""
    register(DOMAIN, EVENT_ACTION, lambda event: entry_for(hass, event.data))
