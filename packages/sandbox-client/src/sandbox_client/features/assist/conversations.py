"""Offers the integrations' conversation agents to main, and runs their turns."""

from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity import Entity

from sandbox_protocol.assist.tools import text_of
from sandbox_protocol.messages.assist import conversations_pb2 as pb
from sandbox_protocol.ordering import needs

from ..actions.intents import response_fields
from ..automation.sentences import SentenceRunner
from ..base import Feature
from ..entities.entities import EntityBridge
from .chat_logs import TurnRunner


class AgentRunner(Feature):
    """The child's half of conversation entities, and of `async_set_agent`."""

    entities = needs(EntityBridge)
    sentences = needs(SentenceRunner)
    turns = needs(TurnRunner)

    def register(self) -> None:
        """Follow the agents, and take main's requests."""
        self._handles: dict[int, int] = {}
        """By the identity of each conversation entity."""
        self._agents: dict[str, Any] = {}
        self.entities.followers["conversation"] = self._follow
        self.sentences.on_agent = self._on_agent
        self.channel.on_call(pb.Converse, self._async_converse)
        self.channel.on_call(pb.PrepareAgent, self._async_prepare)

    def _follow(self, handle: int, entity: Entity) -> None:
        def forget() -> None:
            self._handles.pop(id(entity), None)

        self._handles[id(entity)] = handle
        entity.async_on_remove(forget)

    def _on_agent(self, entry_id: str, agent: Any) -> None:
        message = pb.SetAgent(entry_id=entry_id)
        self._agents.pop(entry_id, None)
        if id(agent) in self._handles:
            message.handle = self._handles[id(agent)]
        elif agent is not None:
            self._agents[entry_id] = agent
            message.languages = self.values.encode(
                agent.supported_languages, lenient=True
            )
        self.channel.push(message)

    def _agent(self, entry_id: str) -> Any:
        if entry_id not in self._agents:
            raise HomeAssistantError("The agent has been removed")
        return self._agents[entry_id]

    async def _async_prepare(self, request: pb.PrepareAgent) -> None:
        await self._agent(request.entry_id).async_prepare(request.language or None)

    async def _async_converse(self, request: pb.Converse) -> pb.Conversed:
        from homeassistant.components import conversation  # noqa: PLC0415

        agent: Any = self.entities.get(request.handle) or self._agent(request.entry_id)
        entry = self.hass.config_entries.async_get_entry(request.entry_id)
        integration = entry.domain if entry else agent.platform.platform_name
        with self.turns.running(request.turn, integration) as context:
            said = conversation.ConversationInput(
                context=context, **self.values.decode(request.fields)
            )
            if request.HasField("handle"):
                agent.async_set_context(context)
                result = await agent.internal_async_process(said)
            else:
                result = await agent.async_process(said)
        return pb.Conversed(
            response=self.values.encode(response_fields(result.response), lenient=True),
            conversation_id=text_of(result.conversation_id),
            continue_conversation=bool(result.continue_conversation),
        )
