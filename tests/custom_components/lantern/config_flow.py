from homeassistant.config_entries import ConfigFlow
import voluptuous as vol


class Flow(ConfigFlow, domain="lantern"):
    async def async_step_user(self, user_input=None):
        if user_input:
            title = f"{user_input['place']} lantern"
            return self.async_create_entry(title=title, data={})
        schema = vol.Schema({vol.Required("place"): str})
        return self.async_show_form(step_id="user", data_schema=schema)
