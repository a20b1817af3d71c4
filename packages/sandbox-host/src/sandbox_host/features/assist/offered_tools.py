"""What stands on main for the API or the `llm` platform of a child's integration."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import fields, replace
import logging
from typing import Any

from homeassistant.components.llm import LLMTools
from homeassistant.core import HomeAssistant
from homeassistant.helpers import llm
from homeassistant.util.ulid import ulid_now

from sandbox_protocol.assist.schemas import serialize, serializer
from sandbox_protocol.assist.tools import call_to, result_from, tool_attributes
from sandbox_protocol.messages.assist import tool_offers_pb2 as pb, tools_pb2
from sandbox_protocol.tables.grants import Kind
from sandbox_protocol.text import one_line

from ...access.grants.store import DATA_GRANTS
from ...ha.components.assist import open_tools
from ...model.limits import MAX_TOOLS_BYTES, PLATFORM_TOOLS_SECONDS
from ..base import require_size
from ..hosted import DATA_HOSTED, HostedIntegration
from ..peer import Peer

_LOGGER = logging.getLogger(__name__)

_PLATFORMS = "sandbox.llm_platforms"
_gathered: ContextVar[dict[str, LLMTools | None]] = ContextVar("sandbox_tools")

type _Reach = Callable[[], Awaitable[Peer]]


def _for(peer: Peer, offer: pb.GetOffer, given: llm.LLMContext) -> pb.GetOffer:
    """Return a request for an offer, with the context of whoever wants it now."""
    parts = {each.name: getattr(given, each.name) for each in fields(given)}
    context = parts.pop("context")
    return pb.GetOffer(
        integration=offer.integration,
        api_id=offer.api_id,
        is_platform=offer.is_platform,
        ticket=offer.ticket,
        fields=peer.values.encode(parts, lenient=True),
        context=context and peer.contexts.hand_down(context),
    )


class _ChildTool(llm.Tool):
    """Passes a call to the child, with its arguments as they came."""

    def __init__(
        self, reach: _Reach, offer: pb.GetOffer, known: dict[str, Any]
    ) -> None:
        vars(self).update(known, integration=offer.integration)
        self._reach = reach
        self._offer = offer

    async def async_call(
        self,
        hass: HomeAssistant,
        tool_input: llm.ToolInput,
        llm_context: llm.LLMContext,
    ) -> Any:
        peer = await self._reach()
        request = pb.CallOffered(
            offer=_for(peer, self._offer, llm_context),
            call=call_to(tool_input, peer.values),
        )
        return result_from(await peer.call(request, tools_pb2.Result), peer.values)


async def _async_fetch(
    peer: Peer, reach: _Reach, offer: pb.GetOffer, llm_context: llm.LLMContext
) -> LLMTools:
    offer.ticket = ulid_now()
    answer = await peer.call(_for(peer, offer, llm_context), tools_pb2.Tools)
    require_size("A description of tools", answer.ByteSize(), MAX_TOOLS_BYTES)
    # Each schema is compiled.
    known = await peer.hass.async_add_executor_job(
        lambda: [tool_attributes(each, peer.values) for each in answer.tools]
    )
    return LLMTools([_ChildTool(reach, offer, each) for each in known], answer.prompt)


class ChildApi(llm.API):
    """An API of a child's. A model gets its tools only if the user chooses it."""

    def __init__(self, hosted: HostedIntegration, given: tools_pb2.Api) -> None:
        """Take what the child has said of it."""
        super().__init__(hass=hosted.hass, id=given.id, name=one_line(given.name))
        self.requires_admin = given.requires_admin
        self.sandboxed_by = hosted.domain
        self._presence = hosted.presence
        open_tools(hosted.hass, _async_gather, serialize)

    async def _async_peer(self) -> Peer:
        return await self._presence.async_peer_for(("llm_api", self.id))

    async def async_get_api_instance(
        self, llm_context: llm.LLMContext
    ) -> llm.APIInstance:
        """Return the child's prompt and tools for one request."""
        offer = pb.GetOffer(integration=self.sandboxed_by, api_id=self.id)
        peer = await self._async_peer()
        got = await _async_fetch(peer, self._async_peer, offer, llm_context)
        return llm.APIInstance(
            self, got.prompt or "", llm_context, got.tools, serializer
        )


class ChildPlatform:
    """Adds an integration's tools to Home Assistant's own APIs, with a grant.

    The platform's function cannot wait, so all children are asked before it is called.
    """

    def __init__(self, hosted: HostedIntegration) -> None:
        """Be asked from now on."""
        self._hosted = hosted
        self._tried: set[str] = set()
        """The APIs for which it has been asked without a grant."""
        hosted.hass.data.setdefault(_PLATFORMS, {})[hosted.domain] = self
        open_tools(hosted.hass, _async_gather, serialize)

    @property
    def is_in_use(self) -> bool:
        """Return whether the integration is loaded, and its file no mere namesake."""
        hass, domain = self._hosted.hass, self._hosted.domain
        members = self._hosted.platform_members.get("llm", ("async_get_tools",))
        return (
            hass.data[DATA_HOSTED].get(domain) is self._hosted
            and domain in hass.config.components
            and "async_get_tools" in members
        )

    def async_get_tools(
        self, hass: HomeAssistant, llm_context: llm.LLMContext, api_id: str
    ) -> LLMTools | None:
        """Serve as the platform's function."""
        return _gathered.get({}).get(self._hosted.domain)

    async def async_fetch(self, given: llm.LLMContext, api_id: str) -> LLMTools | None:
        """Return the child's tools. One that fails must not hold up Assist."""
        try:
            async with asyncio.timeout(PLATFORM_TOOLS_SECONDS):
                return await self._async_fetch(given, api_id)
        except Exception as err:  # noqa: BLE001
            cause = one_line(f"{type(err).__name__}: {err}")
            _LOGGER.warning("Got no tools from %s: %s", self._hosted.domain, cause)
            return None

    async def _async_fetch(self, given: llm.LLMContext, api_id: str) -> LLMTools | None:
        hosted, domain = self._hosted, self._hosted.domain
        has_any = hosted.hass.data[DATA_GRANTS].values(
            hosted.neighbours, Kind.ADD_TOOLS
        )
        if api_id in self._tried and not has_any:
            return None

        async def reach() -> Peer:
            peer = await hosted.async_serving_peer()
            if not peer.authority.allows(Kind.ADD_TOOLS, api_id):
                raise hosted.unavailable()
            return peer

        peer = await hosted.async_serving_peer()
        offer = pb.GetOffer(integration=domain, api_id=api_id, is_platform=True)
        if not peer.authority.allows(Kind.ADD_TOOLS, api_id):
            if api_id not in self._tried:
                self._tried.add(api_id)
                nobody = replace(given, context=None, device_id=None)
                got = await _async_fetch(peer, reach, offer, nobody)
                if got.tools or got.prompt:
                    peer.authority.ask(domain, Kind.ADD_TOOLS, api_id)
            return None
        got = await _async_fetch(peer, reach, offer, given)
        for tool in got.tools.copy():
            if not peer.authority.may_name_tool(domain, tool.name):
                got.tools.remove(tool)
                hosted.gaps.async_add("offering the tool", tool.name)
        return got


async def _async_gather(
    original: Callable[..., Awaitable[LLMTools]],
    hass: HomeAssistant,
    llm_context: llm.LLMContext,
    api_id: str,
) -> LLMTools:
    platforms = {k: v for k, v in hass.data.get(_PLATFORMS, {}).items() if v.is_in_use}
    fetched = await asyncio.gather(
        *(each.async_fetch(llm_context, api_id) for each in platforms.values())
    )
    with _gathered.set(dict(zip(platforms, fetched, strict=True))):
        return await original(hass, llm_context, api_id)
