"""One request to a child's agent or AI task: the only time that it may use tools."""

import asyncio
from collections.abc import Coroutine
from contextvars import Context, copy_context
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol import ProtocolError
from sandbox_protocol.assist.tools import api_to
from sandbox_protocol.messages.assist.tools_pb2 import Apis

from ...ha.components.assist import apis_in
from ...model.limits import MAX_TOOL_CALLS, MAX_TURN_BYTES, TOOL_SECONDS
from ..hosted import HostedIntegration
from ..peer import Peer

if TYPE_CHECKING:
    from homeassistant.components.conversation import (
        Attachment,
        ChatLog,
        ConversationInput,
    )
    from homeassistant.helpers import llm


@dataclass(eq=False, slots=True)
class Turn:
    """All of this is main's own, so a child cannot choose whom it acts for."""

    hosted: HostedIntegration
    llm_context: llm.LLMContext
    chat_log: ChatLog | None = None
    said: ConversationInput | None = None
    """What opened a conversation's turn. A task has none."""
    api: llm.API | None = None
    """The only tools that a task may use."""
    attachments: dict[str, Attachment] = field(default_factory=dict)
    """By the name of the child's copy."""
    instances: dict[str, llm.APIInstance] = field(default_factory=dict)
    """The APIs that the child has used, by id."""
    _variables: Context = field(default_factory=copy_context)
    _began: float = field(default_factory=monotonic)
    _bytes: int = 0
    _calls: int = 0

    def spend(self, size: int) -> None:
        """Count bytes that main keeps or passes on, and raise if they are too many."""
        self._bytes += size
        if self._bytes > MAX_TURN_BYTES:
            raise ProtocolError(f"An answer is over {MAX_TURN_BYTES} bytes")

    def count_call(self) -> None:
        """Raise if the turn has used tools for too long, or too often."""
        self._calls += 1
        if self._calls > MAX_TOOL_CALLS or monotonic() - self._began > TOOL_SECONDS:
            raise ProtocolError(
                f"One answer may use tools {MAX_TOOL_CALLS} times,"
                f" within {TOOL_SECONDS} seconds"
            )

    def fresh_context(self) -> llm.LLMContext:
        """Return a context for one API, which may change it."""
        return replace(self.llm_context)

    async def async_run[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Run a tool within the request's session and trace.

        One that has begun goes on if the child ends, as it would if an agent failed.
        """
        task = self._variables.copy().run(
            self.hosted.hass.async_create_task, work, "sandbox tool"
        )
        return await asyncio.shield(task)


def apis_for(hass: HomeAssistant, peer: Peer) -> Apis:
    """Return the APIs that a child lacks: all but its own."""
    return Apis(
        apis=[
            api_to(each)
            for each in apis_in(hass).values()
            if not peer.authority.hosts(getattr(each, "sandboxed_by", ""))
        ]
    )
