from homeassistant.config_entries import ConfigFlow


class VaultFlow(ConfigFlow, domain="vault"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Vault", data={})
