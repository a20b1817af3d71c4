"""Adds the integration."""

from homeassistant.config_entries import ConfigFlow


class PollerFlow(ConfigFlow, domain="poller"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Poller", data={})
