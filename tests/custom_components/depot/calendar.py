from datetime import timedelta

from homeassistant.components.calendar import CalendarEntity, CalendarEvent
from homeassistant.util import dt as dt_util


async def async_setup_entry(hass, entry, add):
    add([Visits()])


class Visits(CalendarEntity):
    """Whenever it is asked, a visit is about to begin."""

    _attr_name = _attr_unique_id = "depot visits"
    _attr_should_poll = False
    event = None

    async def async_get_events(self, hass, start_date, end_date):
        start = dt_util.now() + timedelta(seconds=1)
        return [CalendarEvent(start, start + timedelta(hours=1), "Visit")]
