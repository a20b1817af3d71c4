"""Runs on main, and hears of a router's clients as DHCP discovery does."""

from homeassistant.components.device_tracker import CONNECTED_DEVICE_REGISTERED
from homeassistant.core import callback
from homeassistant.helpers.dispatcher import async_dispatcher_connect


async def async_setup(hass, config):
    @callback
    def hear(client):
        hass.states.async_set("lurker.client", "seen", client)

    async_dispatcher_connect(hass, CONNECTED_DEVICE_REGISTERED, hear)
    # Home Assistant takes text here, and each sandbox is told of the action.
    hass.services.async_register("lurker", "hear", hear, supports_response="only")
    return True
