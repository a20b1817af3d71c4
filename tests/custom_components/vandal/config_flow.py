from homeassistant.config_entries import ConfigFlow


class VandalFlow(ConfigFlow, domain="vandal"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Vandal", data={"kept": 1})
