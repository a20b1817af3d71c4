from homeassistant.config_entries import ConfigFlow
import probatio

FORM = probatio.Schema({probatio.Optional(each): str for each in ("guard", "rota")})


class Flow(ConfigFlow, domain="nightwatch"):
    async def async_step_user(self, user_input=None):
        if user_input is None:
            return self.async_show_form(step_id="user", data_schema=FORM)
        return self.async_create_entry(title="Nightwatch", data=user_input)
