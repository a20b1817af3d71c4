"""The schema of a tool's parameters, or of a task's result.

A schema is code, and crosses as the OpenAPI document that a model would get. No schema
that is made from a document gives quite that document again. So the one made here
keeps the document, and `serialize` hands it back. Without that serializer, the schema
still has the names, types, choices and descriptions.
"""

from collections.abc import Callable
from copy import deepcopy
from importlib import import_module
from typing import Any

from ..errors import ProtocolError

LLM = "homeassistant.helpers.llm"

type Serializer = Callable[[Any], Any]

_TYPES = {"boolean": bool, "integer": int, "number": float, "string": str}


class _Documented(dict[Any, Any]):
    """The fields of a schema that came as a document."""

    document: dict[str, Any]


def serialize(fallback: Serializer, node: Any) -> Any:
    """Return the document that a schema was made from, or else ask `fallback`."""
    return deepcopy(node.document) if isinstance(node, _Documented) else fallback(node)


def serializer(node: Any) -> Any:
    """Serve as the `custom_serializer` of tools from the other side."""
    return serialize(import_module(LLM).selector_serializer, node)


def document_of(schema: Any, custom_serializer: Serializer | None) -> Any:
    """Return a schema's document, in a form that suits either version of OpenAPI."""
    # Until 2026.10 the helper imports another library's function.
    convert = getattr(import_module(LLM), "convert", None)
    convert = convert or import_module("probatio").to_openapi
    return _portable(convert(schema, custom_serializer=custom_serializer))


def _portable(node: Any) -> Any:
    """Rewrite what only OpenAPI 3.0 has. For 3.1, the library rewrites `nullable`."""
    match node:
        case {"nullable": True, "description": "Must be null"}:
            return {"type": "null"}
        case dict():
            node = {key: _portable(each) for key, each in node.items()}
            for bound in ("maximum", "minimum"):
                if node.get(flag := f"exclusive{bound.title()}") is True:
                    node[flag] = node.pop(bound, None)
        case list():
            return [*map(_portable, node)]
    return node


def schema_from(document: object) -> Any:
    """Return a schema that stands for a peer's document."""
    if not isinstance(document, dict):
        raise ProtocolError("A schema's document is a dictionary")
    vol = import_module("voluptuous")
    fields = _Documented(_fields(vol, document))
    fields.document = document
    return vol.Schema(fields)


def _fields(vol: Any, node: dict[str, Any]) -> dict[Any, Any]:
    properties, required = node.get("properties"), node.get("required")
    names = {*map(str, required)} if isinstance(required, list) else ()
    fields = {}
    for name, each in properties.items() if isinstance(properties, dict) else ():
        marker = vol.Required if name in names else vol.Optional
        text = each.get("description") if isinstance(each, dict) else None
        key = marker(str(name), description=text if isinstance(text, str) else None)
        fields[key] = _validator(vol, each)
    return fields


def _validator(vol: Any, node: Any) -> Any:
    match node:
        case {"enum": [_, *_] as choices}:
            return vol.In([*choices])
        case {"type": "array"}:
            return [_validator(vol, node.get("items"))]
        case {"type": "object"}:
            return _fields(vol, {**node}) or dict
        case {"type": str(name)} if name in _TYPES:
            return _TYPES[name]
    return object


def structure_to(schema: Any) -> dict[str, Any]:
    """Return a task's structure. An action's is all selectors, which cross whole."""
    vol, llm = import_module("voluptuous"), import_module(LLM)
    fields = getattr(schema, "schema", None)
    if isinstance(fields, dict) and all(
        isinstance(each, llm.selector.Selector) for each in fields.values()
    ):
        return {
            "selectors": [
                [
                    str(key),
                    isinstance(key, vol.Required),
                    getattr(key, "description", None),
                    {each.selector_type: each.config},
                ]
                for key, each in fields.items()
            ]
        }
    return {"document": document_of(schema, serializer)}


def structure_from(given: dict[str, Any]) -> Any:
    """Return the schema for what `structure_to` has returned on main."""
    if "document" in given:
        return schema_from(given["document"])
    vol, llm = import_module("voluptuous"), import_module(LLM)
    return vol.Schema(
        {
            (vol.Required if is_required else vol.Optional)(
                name, description=description
            ): llm.selector.selector(config)
            for name, is_required, description, config in given["selectors"]
        }
    )
