from homeassistant.config_entries import ConfigFlow
from homeassistant.helpers import area_registry as ar
import voluptuous as vol


class Flow(ConfigFlow, domain="seeker"):
    """Offers the home's areas in its last step."""

    async def async_step_user(self, user_input=None):
        return self.async_show_menu(step_id="user", menu_options=["name", "login"])

    async def async_step_login(self, user_input=None):
        if user_input is None:
            schema = vol.Schema({"code": str})
            return self.async_show_form(step_id="login", data_schema=schema)
        if self.hass.data.get("seeker_code") == user_input["code"]:
            return self.async_abort(reason="code_is_used")
        self.hass.data["seeker_code"] = user_input["code"]
        return await self.async_step_area()

    async def async_step_name(self, user_input=None):
        if user_input and user_input["name"]:
            self.name = user_input["name"]
            return await self.async_step_area()
        return self.async_show_form(
            step_id="name",
            data_schema=vol.Schema({"name": str}),
            errors={"base": "empty"} if user_input else None,
        )

    async def async_step_area(self, user_input=None):
        if user_input is not None:
            return self.async_create_entry(title=self.name, data=user_input)
        areas = sorted(each.id for each in ar.async_get(self.hass).async_list_areas())
        return self.async_show_form(
            step_id="area", data_schema=vol.Schema({"area": vol.In(areas)})
        )
