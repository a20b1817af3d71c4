"""What stands on main for a child's conversation agent, be that an entity or not."""

from dataclasses import fields
from typing import Literal

from homeassistant.components import conversation
from homeassistant.components.conversation.chat_log import current_chat_log
from homeassistant.const import MATCH_ALL
from homeassistant.helpers import intent

from sandbox_protocol import ProtocolError
from sandbox_protocol.assist.tools import optional
from sandbox_protocol.messages.assist import conversations_pb2 as pb
from sandbox_protocol.records import acceptable

from ...ha.releases import vol
from ...model.limits import MAX_NAME_CHARS
from ..actions.intent_outcomes import response_from
from ..base import require_size
from ..entities.proxy import ProxyEntity, ProxyIndex
from ..hosted import HostedIntegration
from ..peer import Peer
from .chat_logs import TurnKeeper
from .turns import Turn


class ConversationProxy(ProxyEntity):
    """The part of a conversation entity's proxy that passes a turn to the child."""

    @property
    def supported_languages(self) -> list[str] | Literal["*"]:
        """Return the child's."""
        return _languages(self.mirrored.value.get("supported_languages"))

    async def _async_handle_message(
        self, user_input: conversation.ConversationInput, chat_log: conversation.ChatLog
    ) -> conversation.ConversationResult:
        if self.must_wait:
            await self.async_wait_for_process()
        if "async_process" not in self.overrides:
            # Until 2026.12, the session's id is known only by now.
            user_input.conversation_id = chat_log.conversation_id
        request = pb.Converse(handle=self.handle)
        return await _async_converse(
            self.peer, self.hosted, request, user_input, chat_log
        )


class ChildAgent(conversation.AbstractConversationAgent):
    """An agent that is no entity. It shares main's chat log only if one is open."""

    def __init__(
        self, hosted: HostedIntegration, entry_id: str, languages: object
    ) -> None:
        """Take what the child has said of it."""
        self._hosted = hosted
        self._entry_id = entry_id
        self._languages = _languages(languages)

    @property
    def supported_languages(self) -> list[str] | Literal["*"]:
        """Return those that it had when it was set."""
        return self._languages

    async def _async_peer(self) -> Peer:
        return await self._hosted.presence.async_peer_for(("agent", self._entry_id))

    async def async_prepare(self, language: str | None = None) -> None:
        """Have the real agent get ready."""
        peer = await self._async_peer()
        await peer.call(pb.PrepareAgent(entry_id=self._entry_id, language=language))

    async def async_process(
        self, user_input: conversation.ConversationInput
    ) -> conversation.ConversationResult:
        """Pass a turn to the child."""
        log = current_chat_log.get()
        return await _async_converse(
            await self._async_peer(),
            self._hosted,
            pb.Converse(entry_id=self._entry_id),
            user_input,
            log if log and log.conversation_id == user_input.conversation_id else None,
        )


def _languages(given: object) -> list[str] | Literal["*"]:
    """Return languages with which the list of all agents cannot fail."""
    if given == MATCH_ALL:
        return "*"
    listed = given if isinstance(given, list | tuple | set | frozenset) else ()
    return [each for each in listed if isinstance(each, str)]


async def _async_converse(
    peer: Peer,
    hosted: HostedIntegration,
    request: pb.Converse,
    said: conversation.ConversationInput,
    chat_log: conversation.ChatLog | None,
) -> conversation.ConversationResult:
    parts = {e.name: getattr(said, e.name) for e in fields(said) if e.name != "context"}
    request.fields = peer.values.encode(parts, lenient=True)
    turn = Turn(hosted, said.as_llm_context(hosted.domain), chat_log, said)
    async with peer.feature(TurnKeeper).async_opening(turn) as opened:
        request.turn.CopyFrom(opened)
        answer = await peer.call(request, pb.Conversed)
    longest = max(MAX_NAME_CHARS, len(said.conversation_id or ""))
    require_size("A conversation's id", len(answer.conversation_id), longest)
    try:
        response = response_from(
            peer.values.decode_dict(acceptable(answer.response)),
            intent.IntentResponse(said.language),
            hosted.hass,
            peer.feature(ProxyIndex).entity_ids(),
        )
    except vol.Invalid as err:
        raise ProtocolError(f"Garbled answer of an agent: {err}") from err
    return conversation.ConversationResult(
        response, optional(answer, "conversation_id"), answer.continue_conversation
    )
