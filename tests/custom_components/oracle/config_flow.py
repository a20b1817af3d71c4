"""Makes an entry in which an API is ticked."""

from homeassistant.config_entries import ConfigFlow


class OracleFlow(ConfigFlow, domain="oracle"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(
            title="Oracle", data={"llm_hass_api": ["toolbox"]}
        )
