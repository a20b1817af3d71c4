from homeassistant.components.repairs import FlowType, RepairsFlow
import voluptuous as vol


class Fix(RepairsFlow):
    async def async_step_init(self, user_input=None):
        return await self.async_step_pin()

    async def async_step_pin(self, user_input=None):
        if user_input is None:
            return self.async_show_form(
                step_id="pin",
                data_schema=vol.Schema({"pin": int}),
                description_placeholders={"box": self.data["box"]},
            )
        [entry] = self.hass.config_entries.async_entries("fussy")
        following = await self.hass.config_entries.flow.async_init(
            "fussy", context={"source": "reconfigure", "entry_id": entry.entry_id}
        )
        return self.async_create_entry(
            data={}, next_flow=(FlowType.CONFIG_FLOW, following["flow_id"])
        )


async def async_create_fix_flow(hass, issue_id, data):
    return Fix()
