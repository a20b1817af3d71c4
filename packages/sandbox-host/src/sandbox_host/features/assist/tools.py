"""Runs the tools and the intents that a child's agent calls during an open turn."""

from typing import TYPE_CHECKING, Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import intent

from sandbox_protocol.assist.tools import call_from, data_of, result_to, tool_to
from sandbox_protocol.messages.assist import tools_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.records import acceptable
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...access.grants.tokens import plain_without_tokens
from ...access.model_tools import ASSIST
from ...ha.components.assist import apis_in
from ...model.const import DOMAIN
from ..base import Feature
from .chat_logs import TurnKeeper
from .turns import Turn, apis_for

if TYPE_CHECKING:
    from homeassistant.helpers.llm import APIInstance


class ToolLender(Feature):
    """Main's half of using tools. Home Assistant limits them to what is exposed."""

    _turns = needs(TurnKeeper)

    def register(self) -> None:
        """Answer the child."""
        self.peer.on_call(pb.ListApis, self._async_list)
        self.peer.on_call(pb.GetTools, self._async_describe)
        self.peer.on_call(pb.CallTool, self._async_call)
        self.peer.on_call(pb.UseIntent, self._async_use_intent)

    async def _async_list(self, _: pb.ListApis) -> pb.Apis:
        return apis_for(self.hass, self.peer)

    def _admit(self, number: int, api_id: str) -> Turn:
        """Return an open turn in which the child may use an API now, or raise."""
        turn = self._turns.require(number)
        turn.count_call()
        if turn.said:
            is_there = api_id == ASSIST or api_id in apis_in(self.hass)
        else:
            is_there = turn.api is not None and turn.api.id == api_id
        if not is_there:
            raise HomeAssistantError(f"API {one_line(api_id)} not found")
        if not self.authority.allows(Kind.TOOLS, api_id):
            self.authority.ask(turn.hosted.domain, Kind.TOOLS, api_id)
            raise HomeAssistantError(
                translation_domain=DOMAIN,
                translation_key="tools_refused",
                translation_placeholders={"integration": turn.hosted.domain},
            )
        return turn

    async def _async_instance(self, number: int, api_id: str) -> APIInstance:
        from homeassistant.helpers import llm  # noqa: PLC0415

        turn = self._admit(number, api_id)
        if api_id not in turn.instances:
            context = turn.fresh_context()
            if turn.api is None:
                getting = llm.async_get_api(self.hass, api_id, context)
            elif hasattr(llm, "async_get_authorized_api_instance"):
                getting = llm.async_get_authorized_api_instance(turn.api, context)
            else:
                # Until 2026.12 no API is for administrators.
                getting = turn.api.async_get_api_instance(context)
            turn.instances[api_id] = await turn.async_run(getting)
        return turn.instances[api_id]

    async def _async_describe(self, request: pb.GetTools) -> pb.Tools:
        instance = await self._async_instance(request.turn, request.api_id)
        instances = self._turns.require(request.turn).instances.values()
        lent = [tool for each in instances for tool in each.tools]
        answer = pb.Tools(prompt=instance.api_prompt)
        for tool in instance.tools:
            described = tool_to(tool, instance.custom_serializer, self.values)
            described.likeness = lent.index(tool) + 1
            answer.tools.append(described)
        return answer

    async def _async_call(self, request: pb.CallTool) -> pb.Result:
        instance = await self._async_instance(request.turn, request.api_id)
        # The turn may have ended, or the grant been withdrawn, during that wait.
        turn = self._admit(request.turn, request.api_id)
        call = call_from(request.call, self.values)
        result = await turn.async_run(instance.async_call_tool(call))
        answer = result_to(result, self.values)
        original = getattr(data_of(result), "original", None)
        if isinstance(original, intent.IntentResponse):
            answer.response = self._encode(original)
        return answer

    async def _async_use_intent(self, request: pb.UseIntent) -> pb.Result:
        try:
            turn = self._admit(request.turn, ASSIST)
        except HomeAssistantError as err:
            # An agent expects no other class, and tells the user of this one.
            raise intent.IntentError(str(err)) from err
        if (said := turn.said) is None:
            raise intent.IntentError("A task cannot use intents")
        fields: dict[str, Any] = {
            "text_input": said.text,
            "context": said.context,
            "language": said.language,
            "assistant": turn.llm_context.assistant,
            "device_id": said.device_id,
            "satellite_id": said.satellite_id,
            "conversation_agent_id": said.agent_id,
        }
        slots = self.values.shown.decode_dict(acceptable(request.slots))
        handling = intent.async_handle(
            self.hass, turn.hosted.domain, request.intent_type, slots, **fields
        )
        return pb.Result(response=self._encode(await turn.async_run(handling)))

    def _encode(self, response: intent.IntentResponse) -> bytes:
        fields: dict[str, Any] = vars(response) | {"intent": None}
        for name in ("matched_states", "unmatched_states"):
            states = [[e.entity_id, e.state, e.attributes] for e in fields[name]]
            fields[name] = plain_without_tokens(self.values, states)
        return self.values.encode(fields, lenient=True)
