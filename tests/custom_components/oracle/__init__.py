"""Has agents and a task entity that need no model: the text says what to do."""

import json

from homeassistant.components.ai_task import async_evaluate, async_generate_data
from homeassistant.components.conversation import (
    AbstractConversationAgent,
    ConversationResult,
    async_converse,
    async_set_agent,
    async_unset_agent,
)
from homeassistant.core import Context, SupportsResponse
from homeassistant.helpers import intent, llm, selector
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
    apis = sorted(each.id for each in llm.async_get_apis(hass))

    async def use_later(call):
        arguments = {"name": "Desk"}
        await agent.api.async_call_tool(llm.ToolInput("intent__HassTurnOff", arguments))

    async def ask(call):
        said = await async_converse(
            hass, "hi", None, call.context, None, "conversation.oracle"
        )
        data = await async_generate_data(
            hass,
            task_name="Echo",
            entity_id="ai_task.painter",
            instructions="Echo",
            structure=probatio.Schema({"age": selector.NumberSelector()}),
        )
        judged = await async_evaluate(
            hass,
            task_name="Odds",
            entity_id="ai_task.painter",
            state={"odds": 1},
            questions={"rain": {"type": "noul", "instructions": "Rain?"}},
        )
        return {
            "apis": apis,
            "said": said.as_dict(),
            "data": data.data,
            "odds": judged.answers["rain"].noul,
        }

    hass.services.async_register(
        "oracle", "ask", ask, supports_response=SupportsResponse.ONLY
    )
    async_set_agent(hass, entry, agent := OldAgent(hass))
    hass.services.async_register("oracle", "use_later", use_later)
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True


async def async_unload_entry(hass, entry):
    async_unset_agent(hass, entry)
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
