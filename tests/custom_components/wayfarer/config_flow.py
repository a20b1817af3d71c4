"""Each form checks its address, as a real integration's does."""

from homeassistant.config_entries import ConfigFlow
from homeassistant.helpers.selector import NumberSelector
import probatio

from . import DOMAIN, reaches


class Flow(ConfigFlow, domain=DOMAIN):
    async def async_step_user(self, user_input=None):
        return await self._async_ask("user", user_input, {})

    async def async_step_import(self, defaults):
        """Show a form that is filled in."""
        self._defaults = defaults
        return await self.async_step_filled()

    async def async_step_filled(self, user_input=None):
        return await self._async_ask("filled", user_input, self._defaults)

    async def async_step_reconfigure(self, user_input=None):
        entry = self._get_reconfigure_entry()
        if user_input and await reaches(**user_input):
            return self.async_update_reload_and_abort(entry, data_updates=user_input)
        return await self._async_ask("reconfigure", None, entry.data)

    async def async_step_hassio(self, info):
        if not await reaches(info.config["host"], info.config["port"]):
            return self.async_abort(reason="cannot_connect")
        return self.async_create_entry(title="Add-on", data=info.config)

    async def _async_ask(self, step_id, user_input, defaults):
        if user_input and await reaches(**user_input):
            return self.async_create_entry(title="Wayfarer", data=user_input)
        fields = {
            "host": str,
            "port": NumberSelector({"min": 1, "max": 65535, "mode": "box"}),
        }
        schema = {
            probatio.Required(
                name, default=defaults.get(name, probatio.UNDEFINED)
            ): kind
            for name, kind in fields.items()
        }
        return self.async_show_form(
            step_id=step_id,
            data_schema=probatio.Schema(schema),
            errors={"base": "cannot_connect"} if user_input else None,
        )
