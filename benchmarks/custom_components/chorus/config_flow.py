from homeassistant.config_entries import ConfigFlow


class ChorusFlow(ConfigFlow, domain="chorus"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Chorus", data={})
