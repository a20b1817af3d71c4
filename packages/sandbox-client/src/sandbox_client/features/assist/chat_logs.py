"""Gives an agent or a task a copy of main's chat log, and tells main what it writes.

The copy is a real `ChatLog`, which Home Assistant's helpers find as the current one.
Only a child that has a turn has imported `conversation`.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from operator import is_
from typing import TYPE_CHECKING, Any

from homeassistant.core import Context
from homeassistant.helpers.chat_session import ChatSession, current_session

from sandbox_protocol.assist.chats import content_from, content_to, created_of, delta_to
from sandbox_protocol.assist.tools import optional, text_of
from sandbox_protocol.messages.assist import chat_logs_pb2 as pb
from sandbox_protocol.messages.assist.tools_pb2 import Apis
from sandbox_protocol.ordering import needs

from ..actions.services import ServiceMirror
from ..base import Feature
from ..lifecycle.core import context_from
from ..reporting.gaps import serving
from ..storage.files import FileReceiver

if TYPE_CHECKING:
    from homeassistant.components.conversation import Attachment, ChatLog, Content

_current: ContextVar[int] = ContextVar("sandbox_turn", default=0)


@dataclass(slots=True)
class _Chat:
    """What is kept between turns: native content, and the tools that were provided."""

    session: ChatSession
    log: ChatLog


class TurnRunner(Feature):
    """The child's half of chat logs."""

    files = needs(FileReceiver)
    services = needs(ServiceMirror)

    def register(self) -> None:
        """Start with no conversation."""
        self.on_apis: Callable[[Apis], None] = lambda _: None
        """Is told of main's APIs as each turn opens."""
        self._open: dict[int, str] = {}
        """The id of each open turn's context."""
        self._chats: dict[str, _Chat] = {}
        self.channel.on_push(pb.EndChat, self._on_end)

    def number(self, context: Context | None) -> int:
        """Return the open turn that this code runs for, or 0.

        A worker's task is older than the turn, so there only the context tells.
        """
        if (number := _current.get()) in self._open:
            return number
        found = (k for k, v in self._open.items() if context and v == context.id)
        return next(found, 0)

    def attachment_from(self, message: pb.Attachment) -> Attachment:
        """Return an attachment whose path is that of the child's copy."""
        from homeassistant.components import conversation  # noqa: PLC0415

        path = self.files.folder / message.copy
        return conversation.Attachment(
            message.media_content_id, message.mime_type, path
        )

    @contextmanager
    def running(self, turn: pb.Turn, integration: str) -> Iterator[Context]:
        """Be within a turn, and give its context."""
        self.on_apis(turn.apis)
        if turn.HasField("caller"):
            self.services.know_caller(turn.context.user_id, turn.caller)
        self._open[turn.number] = turn.context.id
        with _current.set(turn.number), serving.set(integration), ExitStack() as stack:
            stack.callback(self._open.pop, turn.number)
            if turn.HasField("log"):
                stack.enter_context(self._writing(turn.number, turn.log))
            yield context_from(turn.context)

    @contextmanager
    def _writing(self, number: int, lent: pb.Log) -> Iterator[None]:
        from homeassistant.components.conversation import chat_log  # noqa: PLC0415

        chat = self._chat_for(lent)
        log, sent = chat.log, chat.log.content.copy()

        def send_changes(*_: object) -> None:
            if edit := self._edit(sent, log.content):
                sent[:] = log.content
                edit.turn = number
                if (extra := text_of(log.extra_system_prompt)) is not None:
                    edit.extra_system_prompt = extra
                self.channel.push(edit)

        if lent.is_streamed:
            log.delta_listener = partial(self._send_delta, number)
        unsubscribe = chat_log.async_subscribe_chat_logs(self.hass, send_changes)
        try:
            with current_session.set(chat.session), chat_log.current_chat_log.set(log):
                yield
        finally:
            unsubscribe()
            log.delta_listener = None
            # An integration may have changed the list itself.
            send_changes()

    def _chat_for(self, lent: pb.Log) -> _Chat:
        from homeassistant.components import conversation  # noqa: PLC0415

        key = lent.conversation_id
        before = self._chats.get(key) or _Chat(
            ChatSession(key), conversation.ChatLog(self.hass, key)
        )
        natives = {
            e.created: e.native for e in before.log.content if e.role == "assistant"
        }
        content = [
            content_from(
                each, self.values, self.attachment_from, natives.get(created_of(each))
            )
            for each in lent.content
        ]
        log = replace(
            before.log,
            content=content,
            extra_system_prompt=optional(lent, "extra_system_prompt"),
        )
        if content[:1] != before.log.content[:1]:
            # Another agent has had a turn, and the prompt is no longer that of these.
            log.llm_api = None
        chat = self._chats[key] = _Chat(before.session, log)
        return chat

    def _edit(self, old: list[Content], new: list[Content]) -> pb.EditLog | None:
        """Return what makes the one list of the other, unless they are the same."""
        start = _shared(old, new)
        if start == len(old) == len(new):
            return None
        end = _shared(old[start:][::-1], new[start:][::-1])
        return pb.EditLog(
            start=None if start == len(old) else start,
            replaced=len(old) - start - end,
            content=[
                content_to(each, self.values, self._copy_of)
                for each in new[start : len(new) - end]
            ],
        )

    def _copy_of(self, attachment: Attachment) -> str:
        return str(attachment.path).removeprefix(f"{self.files.folder}/")

    def _send_delta(self, number: int, _: ChatLog, delta: dict[str, Any]) -> None:
        self.channel.push(pb.Delta(turn=number, piece=delta_to(delta, self.values)))

    def _on_end(self, message: pb.EndChat) -> None:
        if chat := self._chats.pop(message.conversation_id, None):
            chat.session.async_cleanup()


def _shared(one: list[Content], other: list[Content]) -> int:
    """Return with how many of the very same items two lists begin."""
    return [*map(is_, one, other, strict=False), False].index(False)
