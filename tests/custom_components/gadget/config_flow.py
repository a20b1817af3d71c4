import asyncio

from homeassistant import config_entries
from homeassistant.core import callback
from homeassistant.data_entry_flow import section
from homeassistant.helpers import config_validation as cv, selector
import voluptuous as vol

from .hub import DOMAIN

CONNECT = vol.Schema(
    {
        vol.Required("host"): selector.TextSelector(),
        vol.Optional("lamps", default=1): vol.All(int, vol.Range(0, 500)),
        vol.Optional("poll", default=False): bool,
        vol.Optional("rooms"): cv.multi_select({"1": "Hall", "2": "Loft"}),
        vol.Optional("extra"): section(
            vol.Schema({vol.Optional("retries", default=3): int}),
            {"collapsed": True},
        ),
    }
)


class Flow(config_entries.ConfigFlow, domain=DOMAIN):
    VERSION = 2
    task = None

    async def async_step_user(self, user_input=None):
        return self.async_show_menu(step_id="user", menu_options=["connect", "pair"])

    async def async_step_connect(self, user_input=None):
        if user_input is None:
            return self.async_show_form(step_id="connect", data_schema=CONNECT)
        if user_input["host"] == "nowhere":
            return self.async_show_form(
                step_id="connect",
                data_schema=self.add_suggested_values_to_schema(CONNECT, user_input),
                errors={"host": "cannot_connect"},
                description_placeholders={"error": "timed out"},
            )
        return await self.async_step_import(user_input)

    async def async_step_import(self, data):
        await self.async_set_unique_id(data["host"])
        self._abort_if_unique_id_configured()
        options = dict(data)
        host = options.pop("host")
        return self.async_create_entry(title=host, data={"host": host}, options=options)

    async def async_step_pair(self, user_input=None):
        self.task = self.task or self.hass.async_create_task(asyncio.sleep(0.2))
        if self.task.done():
            return self.async_show_progress_done(next_step_id="connect")
        return self.async_show_progress(
            step_id="pair", progress_action="press", progress_task=self.task
        )

    async def async_step_integration_discovery(self, found):
        await self.async_set_unique_id(found.serial)
        self._abort_if_unique_id_configured()
        self.context["title_placeholders"] = {"name": found.serial}
        return await self.async_step_connect()

    async def async_step_dhcp(self, found):
        await self.async_set_unique_id(found.macaddress)
        return await self.async_step_connect()

    async def async_step_reauth(self, entry_data):
        return await self.async_step_reconfigure()

    async def async_step_reconfigure(self, user_input=None):
        if user_input:
            entry = self.hass.config_entries.async_get_known_entry(
                self.context["entry_id"]
            )
            return self.async_update_reload_and_abort(entry, data_updates=user_input)
        return self.async_show_form(
            step_id="reconfigure", data_schema=vol.Schema({"host": str})
        )

    @staticmethod
    @callback
    def async_get_options_flow(entry):
        return Options()

    @classmethod
    @callback
    def async_get_supported_subentry_types(cls, entry):
        return {"meter": MeterFlow}


class Options(config_entries.OptionsFlowWithReload):
    async def async_step_init(self, user_input=None):
        if user_input:
            return self.async_create_entry(data=user_input)
        lamps = vol.Required("lamps", default=self.config_entry.options["lamps"])
        return self.async_show_form(
            step_id="init", data_schema=vol.Schema({lamps: int})
        )


class MeterFlow(config_entries.ConfigSubentryFlow):
    async def async_step_user(self, user_input=None):
        if user_input:
            return self.async_create_entry(title=user_input["name"], data={})
        return self.async_show_form(
            step_id="user", data_schema=vol.Schema({"name": str})
        )
