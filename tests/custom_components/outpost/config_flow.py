from homeassistant.config_entries import ConfigFlow
from homeassistant.helpers.selector import SerialPortSelector
import probatio

from . import DOMAIN


class Flow(ConfigFlow, domain=DOMAIN):
    async def async_step_user(self, user_input=None):
        if user_input:
            return self.async_create_entry(title="Outpost", data=user_input)
        schema = probatio.Schema({probatio.Required("device"): SerialPortSelector()})
        return self.async_show_form(step_id="user", data_schema=schema)

    async def async_step_usb(self, info):
        await self.async_set_unique_id(info.device)
        return await self.async_step_user()
