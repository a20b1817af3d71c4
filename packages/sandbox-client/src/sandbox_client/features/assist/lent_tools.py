"""What stands in the child for one of main's APIs, and for its tools."""

from collections.abc import Callable
from typing import Any

from homeassistant.core import Context, HomeAssistant
from homeassistant.helpers import llm

from sandbox_protocol import Channel
from sandbox_protocol.assist.schemas import serializer
from sandbox_protocol.assist.tools import (
    call_to,
    result_from,
    result_of,
    tool_attributes,
)
from sandbox_protocol.messages.assist import tools_pb2 as pb

from .responses import response_from


class LentApi(llm.API):
    """Main takes no context from here. It uses that of the open turn."""

    def __init__(
        self,
        hass: HomeAssistant,
        channel: Channel,
        require_turn: Callable[[Context | None], int],
        message: pb.Api,
    ) -> None:
        """Take what main has said of it, and what finds the open turn."""
        super().__init__(hass=hass, id=message.id, name=message.name)
        self.requires_admin = message.requires_admin
        self._channel = channel
        self._values = channel.codec.values
        self._require_turn = require_turn

    async def async_get_api_instance(
        self, llm_context: llm.LLMContext
    ) -> llm.APIInstance:
        """Return main's prompt and tools."""
        turn = self._require_turn(llm_context.context)
        request = pb.GetTools(turn=turn, api_id=self.id)
        answer = await self._channel.call(request, pb.Tools)
        tools: list[llm.Tool] = [
            _LentTool(self, (turn, each.likeness), tool_attributes(each, self._values))
            for each in answer.tools
        ]
        return llm.APIInstance(self, answer.prompt, llm_context, tools, serializer)

    async def async_call(self, call: llm.ToolInput, context: Context | None) -> Any:
        """Have main run one of the tools."""
        request = pb.CallTool(
            turn=self._require_turn(context),
            api_id=self.id,
            call=call_to(call, self._values),
        )
        result = await self._channel.call(request, pb.Result)
        if not result.response:
            return result_from(result, self._values)
        # An agent answers with the response to the last intent.
        data = llm.IntentResponseDict(self._values.decode(result.data))
        data.original = response_from(self._values.decode_dict(result.response))
        return result_of(data, error=result.error)


class _LentTool(llm.Tool):
    def __init__(self, api: LentApi, likeness: object, known: dict[str, Any]) -> None:
        vars(self).update(known)
        self._api = api
        self._likeness = likeness

    def __eq__(self, other: object) -> bool:
        """Merged APIs keep one of the tools that are interchangeable on main."""
        return isinstance(other, _LentTool) and other._likeness == self._likeness

    def __hash__(self) -> int:
        return hash(self._likeness)

    async def async_call(
        self,
        hass: HomeAssistant,
        tool_input: llm.ToolInput,
        llm_context: llm.LLMContext,
    ) -> Any:
        return await self._api.async_call(tool_input, llm_context.context)
