"""APIs, tools, their calls and their results.

Home Assistant 2026.8 has no titles, annotations or `ToolResult`, and its results are
plain data. Only from 2026.12 can an API be for administrators.
"""

from dataclasses import asdict, fields
from importlib import import_module
from typing import Any

from ..errors import ProtocolError
from ..messages.assist import tools_pb2 as pb
from ..records import acceptable
from ..text import well_formed
from ..values import ValueCodec
from .schemas import LLM, Serializer, document_of, schema_from


def text_of(value: object) -> str | None:
    """Return an integration's value as text that a message can hold, or None."""
    return None if value is None else well_formed(str(value))


def optional(message: Any, name: str) -> Any:
    """Return a message's field, or None if it is not set."""
    return getattr(message, name) if message.HasField(name) else None


def api_to(api: Any) -> pb.Api:
    """Describe an API."""
    return pb.Api(
        id=text_of(api.id) or "",
        name=text_of(api.name) or "",
        requires_admin=bool(getattr(api, "requires_admin", False)),
    )


def tool_to(tool: Any, serializer: Serializer | None, values: ValueCodec) -> pb.Tool:
    """Describe a tool, with the serializer of its API."""
    annotations = getattr(tool, "annotations", None)
    return pb.Tool(
        name=text_of(tool.name) or "",
        title=text_of(getattr(tool, "title", None)),
        description=text_of(tool.description),
        parameters=values.encode(
            document_of(tool.parameters, serializer), lenient=True
        ),
        annotations=[k for k, v in asdict(annotations).items() if v]
        if annotations
        else (),
        integration=getattr(tool, "integration", None),
    )


def tool_attributes(message: pb.Tool, values: ValueCodec) -> dict[str, Any]:
    """Return the attributes of the tool that stands for a peer's."""
    attributes = {
        "name": message.name,
        "title": optional(message, "title"),
        "description": optional(message, "description"),
        "parameters": schema_from(values.shown.decode(message.parameters)),
        "integration": optional(message, "integration"),
    }
    if kind := getattr(import_module(LLM), "ToolAnnotations", None):
        flags = {each.name: each.name in message.annotations for each in fields(kind)}
        attributes["annotations"] = kind(**flags)
    return attributes


def call_to(call: Any, values: ValueCodec) -> pb.ToolCall:
    """Return the message for a `ToolInput`."""
    return pb.ToolCall(
        id=text_of(call.id) or "",
        name=text_of(call.tool_name) or "",
        arguments=values.encode(call.tool_args, lenient=True),
        external=bool(call.external),
    )


def call_from(message: pb.ToolCall, values: ValueCodec) -> Any:
    """Return a `ToolInput`. Its arguments are whatever the model made up."""
    return import_module(LLM).ToolInput(
        tool_name=message.name,
        tool_args=values.shown.decode(acceptable(message.arguments)),
        id=message.id,
        external=message.external,
    )


def data_of(result: Any) -> Any:
    """Return the data of whatever a tool has returned."""
    kind = getattr(import_module(LLM), "ToolResult", ())
    return result.data if isinstance(result, kind) else result


def result_to(result: Any, values: ValueCodec) -> pb.Result:
    """Return the message for whatever a tool has returned."""
    return pb.Result(
        data=values.encode(data_of(result), lenient=True),
        error=bool(getattr(result, "error", False)),
    )


def result_of(data: Any, *, error: bool) -> Any:
    """Return what a tool returns on the running release."""
    kind = getattr(import_module(LLM), "ToolResult", None)
    return kind(data=data, error=error) if kind else data


def result_from(message: pb.Result, values: ValueCodec) -> Any:
    """Return a peer's result."""
    if not message.data:
        raise ProtocolError("A tool's result has data")
    return result_of(values.shown.decode(acceptable(message.data)), error=message.error)
