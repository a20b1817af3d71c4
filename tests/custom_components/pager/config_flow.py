from homeassistant.config_entries import ConfigFlow


class Flow(ConfigFlow, domain="pager"):
    async def async_step_user(self, user_input=None):
        return self.async_create_entry(title="Pager", data={})

    async def async_step_mqtt(self, info):
        await self.async_set_unique_id(info.topic)
        self._abort_if_unique_id_configured()
        name = f"{type(info).__name__} {info.payload!r} for {info.subscribed_topic}"
        self.context["title_placeholders"] = {"name": name}
        return self.async_show_form(step_id="user")
