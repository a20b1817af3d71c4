from homeassistant.config_entries import ConfigFlow
import voluptuous as vol


class KettleFlow(ConfigFlow, domain="kettle"):
    async def async_step_user(self, user_input=None):
        if user_input is None:
            schema = vol.Schema({vol.Required("room"): str})
            return self.async_show_form(step_id="user", data_schema=schema)
        return self.async_create_entry(title=user_input["room"], data={})

    async def async_step_reconfigure(self, user_input=None):
        return self.async_update_reload_and_abort(self._get_reconfigure_entry())
