"""Lends a child one of main's chat logs for a turn, and takes what it writes there.

Main's log is the true one. So a conversation can pass between agents, and outlasts a
crash. Nothing here imports `conversation` before the home uses it.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from homeassistant.core import Context
from homeassistant.helpers.chat_session import current_session
from homeassistant.util.ulid import ulid_now

from sandbox_protocol import ProtocolError
from sandbox_protocol.assist.chats import content_from, content_to, delta_from
from sandbox_protocol.assist.tools import optional
from sandbox_protocol.messages.assist import chat_logs_pb2 as pb
from sandbox_protocol.ordering import needs

from ...ha.components.assist import announce
from ...model.limits import CONTENT_BYTES
from ..base import Feature
from ..storage.files import FileSender
from .turns import Turn, apis_for

if TYPE_CHECKING:
    from homeassistant.components.conversation import Attachment, ChatLog


class TurnKeeper(Feature):
    """Keeps the turns that are open in one process."""

    _files = needs(FileSender)

    def register(self) -> None:
        """Take the child's changes."""
        self._numbers = count(1)
        self._open: dict[int, Turn] = {}
        self._chats: set[str] = set()
        """The conversations of which the child keeps something."""
        self.peer.on_push(pb.EditLog, self._on_edit)
        self.peer.on_push(pb.Delta, self._on_delta)

    @property
    def is_busy(self) -> bool:
        """Return whether someone waits for an answer."""
        return bool(self._open)

    def require(self, number: int) -> Turn:
        """Return an open turn, or raise."""
        if (turn := self._open.get(number)) is None:
            raise ProtocolError("Tools can be used only during a conversation")
        return turn

    @asynccontextmanager
    async def async_opening(
        self, turn: Turn, attachments: Iterable[Attachment] = ()
    ) -> AsyncIterator[pb.Turn]:
        """Open a turn, and give the message that tells the child of it."""
        context, log = turn.llm_context.context or Context(), turn.chat_log
        message = pb.Turn(
            number=next(self._numbers),
            context=self.peer.contexts.hand_down(context),
            apis=apis_for(self.hass, self.peer),
        )
        if context.user_id and (
            user := await self.hass.auth.async_get_user(context.user_id)
        ):
            message.caller.SetInParent()
            message.caller.name, message.caller.is_admin = (
                user.name or "",
                user.is_admin,
            )
        earlier = (
            each
            for content in (log.content if log else ())
            for each in getattr(content, "attachments", None) or ()
        )
        try:
            for each in (*earlier, *attachments):
                await self._async_copy(turn, each)
            if log:
                message.log.CopyFrom(self._lend(turn, log))
            self._open[message.number] = turn
            yield message
        finally:
            self._open.pop(message.number, None)
            for name in turn.attachments:
                self._files.drop(name.partition("/")[0])

    async def _async_copy(self, turn: Turn, attachment: Attachment) -> None:
        turn.attachments[f"{(copy_id := ulid_now())}/{attachment.path.name}"] = (
            attachment
        )
        # The integration says in its own words that a file is missing.
        with suppress(FileNotFoundError):
            await self._files.async_copy(copy_id, attachment.path)

    def _lend(self, turn: Turn, log: ChatLog) -> pb.Log:
        if log.conversation_id not in self._chats and (
            session := current_session.get()
        ):
            self._chats.add(log.conversation_id)
            session.async_on_cleanup(partial(self._end_chat, log.conversation_id))
        names = {each: name for name, each in turn.attachments.items()}
        return pb.Log(
            conversation_id=log.conversation_id,
            content=[
                content_to(e, self.values, names.__getitem__) for e in log.content
            ],
            extra_system_prompt=log.extra_system_prompt,
            is_streamed=log.delta_listener is not None,
        )

    def _end_chat(self, conversation_id: str) -> None:
        self._chats.discard(conversation_id)
        self.peer.push(pb.EndChat(conversation_id=conversation_id))

    def _on_edit(self, message: pb.EditLog) -> None:
        # Whoever asked may have hung up, and the child not know it yet.
        if not (turn := self._open.get(message.turn)) or not (log := turn.chat_log):
            return
        parts = sum(1 + len(each.tool_calls) for each in message.content)
        turn.spend(message.ByteSize() + parts * CONTENT_BYTES)
        new = [
            content_from(each, self.values, lambda a: turn.attachments.get(a.copy))
            for each in message.content
        ]
        log.extra_system_prompt = optional(message, "extra_system_prompt")
        if not message.HasField("start"):
            for each in new:
                log.content.append(each)
                announce(log, each)
            return
        # Its subscribers get the whole log again.
        turn.spend(len(log.content) * CONTENT_BYTES)
        content = log.content.copy()
        content[message.start : message.start + message.replaced] = new
        if not content or content[0].role != "system":
            raise ProtocolError("A chat log begins with the system prompt")
        if content[0] is not log.content[0]:
            # An agent on main would take the prompt for the one that it left.
            log.llm_api = None
        log.content[:] = content
        announce(log)

    def _on_delta(self, message: pb.Delta) -> None:
        turn = self._open.get(message.turn)
        if turn and (log := turn.chat_log) and log.delta_listener:
            parts = 1 + len(message.piece.tool_calls)
            turn.spend(message.ByteSize() + parts * CONTENT_BYTES)
            log.delta_listener(log, delta_from(message.piece, self.values))
