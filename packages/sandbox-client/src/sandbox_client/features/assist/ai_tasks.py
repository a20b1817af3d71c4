"""Runs main's tasks on the integrations' AI task entities."""

from annotationlib import Format
from dataclasses import fields
from inspect import signature
from typing import Any

from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.chat_session import current_session

from sandbox_protocol.assist.schemas import structure_from
from sandbox_protocol.messages.assist.ai_tasks_pb2 import RunTask
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..entities.entities import EntityBridge
from ..lifecycle.payloads import PayloadSender
from .chat_logs import TurnRunner
from .tools import ToolBorrower

# The class of each kind of task, and the entity's entry point for it.
_KINDS = {
    RunTask.KIND_DATA: ("GenDataTask", "internal_async_generate_data"),
    RunTask.KIND_EVALUATION: ("EvaluationTask", "internal_async_evaluate"),
    RunTask.KIND_IMAGE: ("GenImageTask", "internal_async_generate_image"),
}


class TaskRunner(Feature):
    """The child's half of AI tasks."""

    entities = needs(EntityBridge)
    payloads = needs(PayloadSender)
    tools = needs(ToolBorrower)
    turns = needs(TurnRunner)

    def register(self) -> None:
        """Take main's tasks."""
        self.channel.on_call(RunTask, self._async_run)

    async def _async_run(self, request: RunTask) -> Payload:
        if (entity := self.entities.get(request.handle)) is None:
            raise HomeAssistantError("The entity has been removed")
        run = getattr(entity, _KINDS[request.kind][1])
        with self.turns.running(request.turn, entity.platform.platform_name) as context:
            given = {
                "context": context,
                "session": current_session.get(),
                "task": self._task(request),
            }
            # An evaluation has no session, and 2026.8 passes no context.
            taken = signature(run, annotation_format=Format.STRING).parameters
            result = await run(**{name: given[name] for name in taken})
        parts = {each.name: getattr(result, each.name) for each in fields(result)}
        return await self.payloads.async_answer(request.sink, parts)

    def _task(self, request: RunTask) -> Any:
        parts = self.values.decode_dict(request.fields)
        if request.attachments:
            parts["attachments"] = [
                *map(self.turns.attachment_from, request.attachments)
            ]
        if request.structure:
            parts["structure"] = structure_from(self.values.decode(request.structure))
        if request.HasField("api"):
            parts["llm_api"] = self.tools.api_from(request.api)
        kind = getattr(self.entities.packages["ai_task"], _KINDS[request.kind][0])
        return kind(**parts)
