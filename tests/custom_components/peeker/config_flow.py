from homeassistant.config_entries import ConfigFlow
from homeassistant.data_entry_flow import section
from homeassistant.helpers import selector
import probatio

FORM = probatio.Schema(
    {
        probatio.Required("source"): selector.EntitySelector(),
        probatio.Optional("note"): selector.TextSelector(),
        probatio.Optional("more"): section(
            probatio.Schema(
                {
                    probatio.Optional("device"): selector.DeviceSelector(),
                    probatio.Optional("area"): selector.AreaSelector(),
                    probatio.Optional("extras", default=["input_boolean.safe"]): (
                        selector.EntitySelector({"multiple": True})
                    ),
                }
            )
        ),
    }
)


class Flow(ConfigFlow, domain="peeker"):
    async def async_step_user(self, user_input=None):
        if user_input is None:
            return self.async_show_form(step_id="user", data_schema=FORM)
        title = self.hass.states.get(user_input["source"]).name
        return self.async_create_entry(title=title, data=user_input)
