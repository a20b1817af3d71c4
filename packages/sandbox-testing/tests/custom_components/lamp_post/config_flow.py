from homeassistant.config_entries import ConfigFlow
import probatio


class LampPostFlow(ConfigFlow, domain="lamp_post"):
    async def async_step_user(self, user_input=None):
        if user_input is None:
            schema = probatio.Schema({probatio.Required("street"): str})
            return self.async_show_form(step_id="user", data_schema=schema)
        return self.async_create_entry(title=user_input["street"], data=user_input)

    async def async_step_import(self, data):
        return await self.async_step_user(data)
