"""The content of a chat log, and the deltas in which an answer is streamed."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from datetime import UTC, datetime, timedelta
from importlib import import_module
from typing import Any

from ..errors import ProtocolError
from ..messages.assist import chat_logs_pb2 as pb
from ..text import one_line
from ..values import ValueCodec
from .tools import (
    call_from,
    call_to,
    optional,
    result_from,
    result_of,
    result_to,
    text_of,
)

CONVERSATION = "homeassistant.components.conversation"

_CLASSES = {
    "assistant": "AssistantContent",
    "system": "SystemContent",
    "tool_result": "ToolResultContent",
    "user": "UserContent",
}
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND


def content_to(content: Any, values: ValueCodec, copy_of: Callable[[Any], str]) -> Any:
    """Return the message for some content. `copy_of` names an attachment's copy."""
    message = _message(vars(content) | {"role": content.role}, values)
    for each in getattr(content, "attachments", None) or ():
        message.attachments.append(attachment_to(each, copy_of(each)))
    return message


def attachment_to(attachment: Any, copy: str) -> pb.Attachment:
    """Return the message for an attachment."""
    return pb.Attachment(
        media_content_id=attachment.media_content_id,
        mime_type=attachment.mime_type,
        copy=copy,
    )


def delta_to(delta: Mapping[str, Any], values: ValueCodec) -> pb.Content:
    """Return the message for what a chat log has told its listener."""
    if result := delta.get("result"):
        delta = {**delta, "result": result_of(result["data"], error=result["error"])}
    return _message(delta, values)


def _message(parts: Mapping[str, Any], values: ValueCodec) -> pb.Content:
    message = pb.Content(
        role=parts.get("role", ""),
        created=(parts.get("created", _EPOCH) - _EPOCH) // _MICROSECOND,
        content=text_of(parts.get("content")),
        thinking_content=text_of(parts.get("thinking_content")),
        agent_id=text_of(parts.get("agent_id")) or "",
        tool_calls=[call_to(each, values) for each in parts.get("tool_calls") or ()],
        tool_call_id=text_of(parts.get("tool_call_id")) or "",
        tool_name=text_of(parts.get("tool_name")) or "",
    )
    if message.role == "tool_result":
        result = parts["result" if "result" in parts else "tool_result"]
        message.result.CopyFrom(result_to(result, values))
    return message


def created_of(message: pb.Content) -> datetime:
    """Return when some content was made."""
    return _EPOCH + min(message.created, _LATEST) * _MICROSECOND


def content_from(
    message: pb.Content,
    values: ValueCodec,
    attachment_of: Callable[[pb.Attachment], Any] = lambda _: None,
    native: object = None,
) -> Any:
    """Return a peer's content, with the attachments that `attachment_of` knows."""
    if message.role not in _CLASSES:
        raise ProtocolError(f"{one_line(message.role)} is no role in a chat log")
    kind = getattr(import_module(CONVERSATION), _CLASSES[message.role])
    is_result = message.role == "tool_result"
    result = result_from(message.result, values) if is_result else None
    text = optional(message, "content")
    known = {
        "agent_id": message.agent_id,
        "attachments": [*filter(None, map(attachment_of, message.attachments))] or None,
        "content": text if message.role == "assistant" else text or "",
        "native": native,
        "result": result,
        "thinking_content": optional(message, "thinking_content"),
        "tool_call_id": message.tool_call_id,
        "tool_calls": [call_from(each, values) for each in message.tool_calls] or None,
        "tool_name": message.tool_name,
        # Its name in 2026.8.
        "tool_result": result,
    }
    names = {each.name for each in fields(kind) if each.init}
    content = kind(**{name: known[name] for name in names & known.keys()})
    vars(content)["created"] = created_of(message)
    return content


def delta_from(message: pb.Content, values: ValueCodec) -> dict[str, Any]:
    """Return what to tell a chat log's listener."""
    if message.role == "tool_result":
        content = content_from(message, values)
        return content.as_dict() if hasattr(content, "result") else asdict(content)
    if message.role not in ("", "assistant"):
        raise ProtocolError(f"{one_line(message.role)} is no role in an answer")
    delta = {
        "role": message.role or None,
        "content": optional(message, "content"),
        "thinking_content": optional(message, "thinking_content"),
        "tool_calls": [call_from(each, values) for each in message.tool_calls] or None,
    }
    return {name: each for name, each in delta.items() if each is not None}
