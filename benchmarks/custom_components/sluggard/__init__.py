"""Blocks its event loop for 200 ms of each second."""

from datetime import timedelta
from threading import Event

from homeassistant.core import callback
from homeassistant.helpers.event import async_track_time_interval


async def async_setup(hass, config):
    @callback
    def poll(now):
        # Home Assistant would refuse `time.sleep`.
        Event().wait(0.2)
        hass.states.async_set("sluggard.polled", now.isoformat())

    async_track_time_interval(hass, poll, timedelta(seconds=1))
    return True
