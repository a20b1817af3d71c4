"""Has agents and a task entity that need no model: the text says what to do."""

import json

from homeassistant.components.conversation import (
    AbstractConversationAgent,
    ConversationResult,
    async_set_agent,
    async_unset_agent,
)
from homeassistant.core import Context
from homeassistant.helpers import intent, llm
import probatio

PLATFORMS = ["ai_task", "conversation"]


class OldAgent(AbstractConversationAgent):
    """Is no entity and has no chat log. It says `API TOOL JSON`, and keeps the API."""

    supported_languages = ("en", "nl")
    prepared = api = None

    def __init__(self, hass):
        self.hass = hass

    async def async_prepare(self, language=None):
        self.prepared = language

    async def async_process(self, said):
        api_id, name, arguments = said.text.split(" ", 2)
        context = said.as_llm_context("oracle")
        if api_id == "forged":
            api_id, context.context, context.assistant = "assist", Context(), None
        self.api = await llm.async_get_api(self.hass, api_id, context)
        result = await self.api.async_call_tool(
            llm.ToolInput(name, json.loads(arguments))
        )
        [tool] = (each for each in self.api.tools if each.name == name)
        told = {
            "parameters": probatio.to_openapi(
                tool.parameters, custom_serializer=self.api.custom_serializer
            ),
            "about": [tool.title, tool.description, tool.annotations.read_only],
            "prepared": self.prepared,
            "prompt": self.api.api_prompt,
            "result": result.data,
        }
        response = intent.IntentResponse(said.language)
        response.async_set_speech("Done", extra_data=told)
        return ConversationResult(response, "its own id", True)


async def async_setup_entry(hass, entry):
    async def use_later(call):
        arguments = {"name": "Desk"}
        await agent.api.async_call_tool(llm.ToolInput("intent__HassTurnOff", arguments))

    async_set_agent(hass, entry, agent := OldAgent(hass))
    hass.services.async_register("oracle", "use_later", use_later)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True


async def async_unload_entry(hass, entry):
    async_unset_agent(hass, entry)
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
