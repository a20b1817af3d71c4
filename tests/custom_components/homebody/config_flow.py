from pathlib import Path

from homeassistant.config_entries import ConfigFlow
import voluptuous as vol

FORM = vol.Schema(
    {vol.Optional("file"): str, vol.Optional("other", default="diary.txt"): str}
)


class Flow(ConfigFlow, domain="homebody"):
    VERSION = "1.0.0"
    MINOR_VERSION = 0.5

    async def async_step_user(self, user_input=None):
        if user_input is None:
            return self.async_show_form(step_id="user", data_schema=FORM)
        if "file" in user_input:
            path = Path(self.hass.config.path(user_input["file"]))
            try:
                await self.hass.async_add_executor_job(path.read_text)
            except OSError:
                return self.async_abort(reason="unreadable")
        return self.async_create_entry(title="Homebody", data=user_input)
