from homeassistant.config_entries import ConfigFlow


class CrowdFlow(ConfigFlow, domain="crowd"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Crowd", data={})
