"""Offers language models an API of its own, and adds a tool to Assist in `llm.py`."""

from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.llm import (
    API,
    APIInstance,
    Tool,
    ToolAnnotations,
    ToolResult,
    async_register_api,
    selector_serializer,
)
import voluptuous as vol


class Measure(Tool):
    name = "toolbox__measure"
    title = "Measure"
    description = "Converts a length."
    integration = "toolbox"
    annotations = ToolAnnotations(read_only=True)
    parameters = vol.Schema(
        {
            vol.Required("inches", description="The length"): vol.All(
                int, vol.Range(min=1)
            ),
            vol.Optional("notes"): [cv.string],
        }
    )

    async def async_call(self, hass, tool_input, llm_context):
        inches = self.parameters(tool_input.tool_args)["inches"]
        has_user = bool(llm_context.context.user_id)
        return ToolResult({"centimetres": inches * 2.54, "has_user": has_user})


class Toolbox(API):
    async def async_get_api_instance(self, llm_context):
        prompt = f"Measure for {llm_context.platform}."
        return APIInstance(self, prompt, llm_context, [Measure()], selector_serializer)


async def async_setup(hass, config):
    removers = {}

    def register(api_id):
        api = Toolbox(hass=hass, id=api_id, name="Toolbox")
        removers[api_id] = async_register_api(hass, api)

    async def offer(call):
        register(call.data["api_id"])

    async def withdraw(call):
        removers.pop(call.data["api_id"])()

    register("toolbox")
    for action in (offer, withdraw):
        hass.services.async_register("toolbox", action.__name__, action)
    return True
