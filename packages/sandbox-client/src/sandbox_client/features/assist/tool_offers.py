"""Offers main the integrations' APIs and `llm` platforms, and runs their tools."""

from typing import TYPE_CHECKING, Any

from homeassistant.exceptions import HomeAssistantError
from lru import LRU

from sandbox_protocol.assist.tools import api_to, call_from, result_to, text_of, tool_to
from sandbox_protocol.messages.assist import tool_offers_pb2 as pb, tools_pb2
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.integrations import IntegrationRunner
from ..reporting.gaps import GapReporter, serving
from .tools import ToolBorrower

if TYPE_CHECKING:
    from homeassistant.helpers.llm import API, LLMContext

# Far more conversations than go on at once. The tools of an older one are made anew.
_MAX_TICKETS = 64


class OfferRunner(Feature):
    """The child's half of offering tools."""

    gaps = needs(GapReporter)
    integrations = needs(IntegrationRunner)
    tools = needs(ToolBorrower)

    def register(self) -> None:
        """Follow the APIs, and take main's requests."""
        self._offers: LRU[str, Any] = LRU(_MAX_TICKETS)
        """By ticket, each an `APIInstance` or `LLMTools`."""
        self.tools.on_own = self._on_api
        self.channel.on_call(pb.GetOffer, self._async_describe)
        self.channel.on_call(pb.CallOffered, self._async_call)

    def _on_api(self, api_id: str, api: API | None) -> None:
        if api is None:
            self.channel.push(pb.WithdrawApi(api_id=api_id))
        else:
            who = self.gaps.beneficiary()
            self.channel.push(pb.OfferApi(integration=who, api=api_to(api)))

    def _llm_context(self, request: pb.GetOffer) -> LLMContext:
        from homeassistant.helpers import llm  # noqa: PLC0415

        context = context_from(request.context) if request.HasField("context") else None
        return llm.LLMContext(context=context, **self.values.decode(request.fields))

    async def _async_offer(self, request: pb.GetOffer) -> Any:
        serving.set(request.integration)
        if (offer := self._offers.get(request.ticket)) is not None:
            return offer
        context = self._llm_context(request)
        if request.is_platform:
            file = await self.integrations.async_platform(request.integration, "llm")
            offer = file.async_get_tools(self.hass, context, request.api_id)
        elif api := self.tools.apis.get(request.api_id):
            offer = await api.async_get_api_instance(context)
        else:
            raise HomeAssistantError(f"API {request.api_id} not found")
        self._offers[request.ticket] = offer
        return offer

    async def _async_describe(self, request: pb.GetOffer) -> tools_pb2.Tools:
        from homeassistant.helpers import llm  # noqa: PLC0415

        if (offer := await self._async_offer(request)) is None:
            return tools_pb2.Tools()
        serializer = getattr(offer, "custom_serializer", llm.selector_serializer)
        return tools_pb2.Tools(
            prompt=text_of(offer.prompt if request.is_platform else offer.api_prompt),
            tools=[tool_to(each, serializer, self.values) for each in offer.tools],
        )

    async def _async_call(self, request: pb.CallOffered) -> tools_pb2.Result:
        from homeassistant.helpers import llm  # noqa: PLC0415

        offer = await self._async_offer(request.offer)
        call = call_from(request.call, self.values)
        context = self._llm_context(request.offer)
        if isinstance(offer, llm.APIInstance) and type(offer) is not llm.APIInstance:
            offer.llm_context = context
            return result_to(await offer.async_call_tool(call), self.values)
        # The base class's own method would import `conversation`, only for its trace.
        for tool in offer.tools if offer else ():
            if tool.name == call.tool_name:
                result = await tool.async_call(self.hass, call, context)
                return result_to(result, self.values)
        raise HomeAssistantError(f'Tool "{call.tool_name}" not found')
