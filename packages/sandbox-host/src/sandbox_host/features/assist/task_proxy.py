"""The part of an AI task entity's proxy that passes tasks to the child.

It takes the place of the base class's entry points, since the child's entity writes the
prompt and the instructions into the chat log itself.
"""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from homeassistant.components import ai_task, conversation
from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import llm
from homeassistant.helpers.chat_session import ChatSession

from sandbox_protocol import ProtocolError
from sandbox_protocol.assist.chats import attachment_to
from sandbox_protocol.assist.schemas import structure_to
from sandbox_protocol.assist.tools import api_to
from sandbox_protocol.messages.assist.ai_tasks_pb2 import RunTask
from sandbox_protocol.text import one_line

from ...ha.releases import vol
from ..entities.proxy import ProxyEntity
from ..lifecycle.payloads import PayloadReceiver
from .chat_logs import TurnKeeper
from .turns import Turn

if TYPE_CHECKING:
    from homeassistant.components.ai_task import EvaluationTask, EvaluationTaskResult

_OWN_FIELDS = ("attachments", "llm_api", "structure")
# Main serves the file under its own address, so it must be no document with scripts.
_PICTURES = frozenset(
    f"image/{each}" for each in ("avif", "bmp", "gif", "jpeg", "jpg", "png", "webp")
)

_NUMBER = vol.Any(int, float)
_DATA = vol.Schema({"conversation_id": str, "data": object}, required=True)
_IMAGE = vol.Schema(
    {
        "conversation_id": str,
        "height": vol.Maybe(int),
        "image_data": bytes,
        "mime_type": str,
        "model": vol.Maybe(str),
        "revised_prompt": vol.Maybe(str),
        "width": vol.Maybe(int),
    },
    required=True,
)
# By an answer's type: its class, and its other fields.
_ANSWERS: dict[str, tuple[str, dict[str, Any]]] = {
    "choice": (
        "ChoiceAnswer",
        {"choice": str, "probabilities": {vol.Optional(str): _NUMBER}},
    ),
    "noul": ("NoulAnswer", {"noul": _NUMBER}),
    "score": ("ScoreAnswer", {"score": _NUMBER, "probabilities": [_NUMBER]}),
}


def _answer(given: dict[str, Any]) -> Any:
    name, schema = _ANSWERS[given.pop("type")]
    return getattr(ai_task, name)(**vol.Schema(schema, required=True)(given))


_TYPED = vol.Schema({vol.Required("type"): vol.In([*_ANSWERS])}, extra=vol.ALLOW_EXTRA)
_EVALUATION = vol.Schema(
    {"answers": {vol.Optional(str): vol.All(_TYPED, _answer)}}, required=True
)


class TaskProxy(ProxyEntity):
    """Opens a turn for each task."""

    async def internal_async_generate_data(
        self,
        session: ChatSession,
        task: ai_task.GenDataTask,
        context: Context | None = None,
    ) -> ai_task.GenDataTaskResult:
        """Have the child generate data."""
        with conversation.async_get_chat_log(self.hass, session) as log:
            given = await self._async_run(RunTask.KIND_DATA, task, context, log)
            return ai_task.GenDataTaskResult(**_checked(_DATA, given))

    async def internal_async_generate_image(
        self,
        session: ChatSession,
        task: ai_task.GenImageTask,
        context: Context | None = None,
    ) -> ai_task.GenImageTaskResult:
        """Have the child generate a picture."""
        with conversation.async_get_chat_log(self.hass, session) as log:
            given = await self._async_run(RunTask.KIND_IMAGE, task, context, log)
            result = ai_task.GenImageTaskResult(**_checked(_IMAGE, given))
            if result.mime_type not in _PICTURES:
                kind = one_line(result.mime_type)
                raise HomeAssistantError(f"A sandbox may not generate {kind}")
            return result

    async def internal_async_evaluate(
        self, task: EvaluationTask, context: Context | None = None
    ) -> EvaluationTaskResult:
        """Have the child answer questions."""
        from homeassistant.components.ai_task import evaluation  # noqa: PLC0415

        given = await self._async_run(RunTask.KIND_EVALUATION, task, context, None)
        return evaluation.EvaluationTaskResult(**_checked(_EVALUATION, given))

    async def _async_run(
        self,
        kind: RunTask.Kind.ValueType,
        task: Any,
        context: Context | None,
        log: conversation.ChatLog | None,
    ) -> object:
        if self.must_wait:
            await self.async_wait_for_process()
        peer, api = self.peer, getattr(task, "llm_api", None)
        names = [each.name for each in fields(task) if each.name not in _OWN_FIELDS]
        request = RunTask(
            handle=self.handle,
            kind=kind,
            fields=peer.values.encode(
                {n: getattr(task, n) for n in names}, lenient=True
            ),
            api=api and api_to(api),
        )
        if (structure := getattr(task, "structure", None)) is not None:
            request.structure = peer.values.encode(
                structure_to(structure), lenient=True
            )
        llm_context = llm.LLMContext(
            ai_task.DOMAIN, context, None, ai_task.DOMAIN, None
        )
        if hasattr(llm_context, "agent_id"):
            llm_context.agent_id = self.entity_id
        turn = Turn(self.hosted, llm_context, log, api=api)
        attachments = task.attachments or ()
        async with peer.feature(TurnKeeper).async_opening(turn, attachments) as opened:
            request.turn.CopyFrom(opened)
            copies = {each: name for name, each in turn.attachments.items()}
            request.attachments.extend(attachment_to(e, copies[e]) for e in attachments)
            return await peer.feature(PayloadReceiver).async_fetch(
                request, shown=kind != RunTask.KIND_IMAGE
            )


def _checked(schema: vol.Schema, given: object) -> Any:
    try:
        return schema(given)
    except vol.Invalid as err:
        # As it is, Home Assistant would blame the action's data.
        raise ProtocolError(f"Garbled result of a task: {one_line(str(err))}") from err
