"""Stores the full path of each name that it is given."""

from homeassistant.config_entries import ConfigFlow


class ArchivistFlow(ConfigFlow, domain="archivist"):
    async def async_step_user(self, user_input=None):
        if user_input is None:
            return self.async_show_form(step_id="user")
        data = {k: self.hass.config.path(v) for k, v in user_input.items()}
        return self.async_create_entry(title="Archive", data=data)
