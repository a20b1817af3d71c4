from homeassistant.config_entries import ConfigFlow


class WorkshopFlow(ConfigFlow, domain="workshop"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Workshop", data={})
