"""What main makes of a child's chat content and schemas, whatever they hold."""

from contextlib import suppress
from random import Random
from types import SimpleNamespace

from homeassistant.components import conversation
from homeassistant.helpers import config_validation as cv, llm, selector
from homeassistant.helpers.json import json_bytes
import probatio as vol
import pytest

from sandbox_host.access.model_tools import USE
from sandbox_protocol import ProtocolError
from sandbox_protocol.assist import chats, schemas
from sandbox_protocol.messages.assist.chat_logs_pb2 import Content
from sandbox_protocol.values import ValueCodec

VALUES = ValueCodec()
WORDS = [
    "type",
    "object",
    "array",
    "string",
    "integer",
    "enum",
    "items",
    "properties",
    "required",
    "description",
    "exclusiveMinimum",
    "nullable",
    "$ref",
    "#",
]
CALL = llm.ToolInput("light__on", {"name": "Desk", "at": [1, 2.5]}, "1")


def junk(random, depth=4):
    match random.randrange(5 if depth else 2):
        case 0:
            return random.choice(WORDS)
        case 1:
            return random.choice([None, True, -1, 2**70, 0.5, b"\xff"])
        case 2:
            return [junk(random, depth - 1) for _ in range(random.randrange(3))]
    return {each: junk(random, depth - 1) for each in random.sample(WORDS, 4)}


@pytest.mark.parametrize(
    "content",
    [
        conversation.SystemContent(""),
        conversation.UserContent("Hello"),
        conversation.AssistantContent("a", "", "Hm"),
        conversation.AssistantContent("a", tool_calls=[CALL]),
        conversation.ToolResultContent("a", "1", "on", llm.ToolResult({"a": 1}, True)),
    ],
)
def test_content_crosses_unchanged(content):
    assert chats.content_from(chats.content_to(content, VALUES, str), VALUES) == content


def test_any_content_is_refused_or_can_be_shown():
    random, shown = Random(0), 0
    for _ in range(300):
        message = Content(
            role=random.choice(["", "assistant", "system", "tool_result", "user", "x"]),
            created=random.getrandbits(random.choice([50, 64])),
            tool_calls=[{"arguments": VALUES.encode(junk(random))}],
            result={"data": random.choice([b"", b"{", VALUES.encode(junk(random))])},
            attachments=[{"copy": "../../secrets.yaml"}],
        )
        with suppress(ProtocolError):
            json_bytes(chats.delta_from(message, VALUES))
        with suppress(ProtocolError):
            content = chats.content_from(message, VALUES)
            shown += b"attachments" not in json_bytes(content.as_dict())
            assert not getattr(content, "attachments", None)

    assert shown > 100


def test_any_document_gives_a_schema_that_a_model_can_be_told():
    random = Random(0)
    for _ in range(300):
        document = {"properties": junk(random), "required": junk(random, 1)}
        schema = schemas.schema_from(document)

        assert schemas.serializer(schema.schema) == document
        assert vol.to_openapi(schema)["type"] == "object"


def told(schema, version):
    serializer = schemas.serializer
    return vol.to_openapi(schema, custom_serializer=serializer, openapi_version=version)


def test_a_model_is_told_the_same_of_a_schema_that_has_crossed():
    schema = vol.Schema(
        {
            vol.Required(vol.Any("hours", "minutes")): cv.positive_int,
            vol.Optional("name", description="Whose"): cv.string,
            vol.Optional("nothing"): None,
            vol.Optional("colour"): selector.ColorRGBSelector(),
            vol.Optional("share"): vol.Range(min=0, min_included=False),
        }
    )
    crossed = schemas.schema_from(schemas.document_of(schema, llm.selector_serializer))

    assert told(crossed, "3.1.0") == told(schema, "3.1.0")


def test_a_type_that_may_be_null_suits_either_version():
    schema = vol.Schema({"name": vol.Any(str, None)})
    crossed = schemas.schema_from(schemas.document_of(schema, None))

    assert told(crossed, "3.0") == told(schema, "3.0")
    assert told(crossed, "3.1.0")["properties"]["name"] == {"type": ["string", "null"]}


def test_any_api_covers_none_for_administrators_even_if_merged():
    hass = SimpleNamespace(
        data={"llm_apis": {"a_b": SimpleNamespace(requires_admin=1)}}
    )
    wanted = ("assist", "assist|mcp-files", "a_b", "assist|a-b", "homeassistant|assist")

    assert [e for e in wanted if USE.covers(hass, ["*"], e)] == [*wanted[:2]]
