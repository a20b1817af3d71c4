from homeassistant.config_entries import ConfigFlow


class DepotFlow(ConfigFlow, domain="depot"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Depot", data={})
