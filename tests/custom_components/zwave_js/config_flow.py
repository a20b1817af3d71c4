"""Shows the radio that ESPHome has found."""

from homeassistant.config_entries import ConfigFlow


class RadioFlow(ConfigFlow, domain="zwave_js"):
    async def async_step_esphome(self, info):
        await self.async_set_unique_id(str(info.zwave_home_id))
        self.context["title_placeholders"] = {"name": info.name, "at": info.ip_address}
        return await self.async_step_confirm()

    async def async_step_confirm(self, user_input=None):
        return self.async_show_form(step_id="confirm")
