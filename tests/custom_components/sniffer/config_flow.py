from homeassistant.config_entries import ConfigFlow


class Flow(ConfigFlow, domain="sniffer"):
    async def async_step_bluetooth(self, info):
        await self.async_set_unique_id(info.address)
        self.context["title_placeholders"] = {
            "name": f"{type(info).__name__} {info.name}"
        }
        return self.async_show_form(step_id="user")

    async def async_step_user(self, user_input=None):
        if user_input is None:
            return self.async_show_form(step_id="user")
        return self.async_create_entry(title="Sniffer", data={})
