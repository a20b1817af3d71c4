from homeassistant.config_entries import ConfigFlow

from . import DOMAIN


class LoadFlow(ConfigFlow, domain=DOMAIN):
    async def async_step_import(self, counts):
        return self.async_create_entry(title=DOMAIN, data=counts)
