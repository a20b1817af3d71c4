from homeassistant.config_entries import ConfigFlow


class Flow(ConfigFlow, domain="fussy"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Fussy", data={"password": "hush"})

    async def async_step_reconfigure(self, user_input=None):
        return self.async_show_form(step_id="reconfigure")
