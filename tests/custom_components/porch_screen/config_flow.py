from homeassistant.config_entries import ConfigFlow


class Flow(ConfigFlow, domain="porch_screen"):
    async def async_step_user(self, user_input=None):
        # As after a user has deleted `.storage/auth`, to get a new password.
        return self.async_create_entry(title="Porch", data={"user": "gone"})
