"""An entity that recognises intents itself, and keeps native content in the log."""

from homeassistant.components import conversation
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import intent


async def async_setup_entry(hass, entry, add):
    add([Oracle()])


class Oracle(conversation.ConversationEntity):
    _attr_name = "Oracle"
    _attr_unique_id = "oracle"
    supported_languages = ("en",)

    async def _async_handle_message(self, said, log):
        verb, _, name = said.text.partition(" ")
        if verb == "fail":
            raise HomeAssistantError("No omen")
        if verb == "forget":
            del log.content[1:-1]
        response = intent.IntentResponse(said.language)
        if verb.startswith("Hass"):
            response = await intent.async_handle(
                self.hass,
                "oracle",
                verb,
                {"name": {"value": name}},
                assistant="conversation",
            )
        natives = [e.native() for e in log.content if getattr(e, "native", None)]
        states = [f"{each.name} {each.state}" for each in response.matched_states]
        response.async_set_speech(text := f"{natives} {states}")
        log.async_add_assistant_content_without_tools(
            conversation.AssistantContent(said.agent_id, text, native=lambda: verb)
        )
        return conversation.ConversationResult(response, log.conversation_id)
