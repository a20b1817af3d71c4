from homeassistant.config_entries import ConfigFlow

from . import describe


class Flow(ConfigFlow, domain="neighbour"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Neighbour", data={})

    async def async_step_found(self, info):
        await self.async_set_unique_id(self.source)
        self.context["title_placeholders"] = describe(info)
        return self.async_show_form(step_id="found")

    async_step_hassio = async_step_homekit = async_step_ssdp = async_step_found
    async_step_usb = async_step_zeroconf = async_step_found
