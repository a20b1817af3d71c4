from homeassistant.config_entries import ConfigFlow


class OddityFlow(ConfigFlow, domain="oddity"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Oddity", data={"kept": 1})
