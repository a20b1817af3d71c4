from bleak import BleakScanner
from homeassistant.config_entries import ConfigFlow


class Flow(ConfigFlow, domain="chooser"):
    async def async_step_user(self, user_input=None):
        found = {"devices": str(len(await BleakScanner.discover()))}
        return self.async_show_form(step_id="user", description_placeholders=found)
