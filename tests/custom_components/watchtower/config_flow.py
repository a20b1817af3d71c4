from homeassistant.config_entries import ConfigFlow
import voluptuous as vol


class Flow(ConfigFlow, domain="watchtower"):
    async def async_step_user(self, user_input=None):
        if user_input:
            return self.async_create_entry(title="Watch Tower", data=user_input)
        schema = vol.Schema({vol.Required("password"): str})
        return self.async_show_form(step_id="user", data_schema=schema)
