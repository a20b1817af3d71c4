"""The descriptions of actions, triggers and conditions."""

from dataclasses import dataclass
from typing import Any

from homeassistant.const import BASE_PLATFORMS
from homeassistant.helpers.json import json_bytes
import yaml  # type: ignore[import-untyped, unused-ignore]

from ...model import limits

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)

# Below these keys, Home Assistant imports the integration that a value begins with.
_IMPORTING_KEYS = ("attribute", "supported_features")
# A node costs main far more than its few characters.
_NODE_BYTES = 8


@dataclass(slots=True)
class _Extent:
    """A node's size and depth, with its aliases expanded."""

    size: int = 0
    depth: int = 0
    anchor: str | None = None


def check_descriptions(content: bytes) -> bytes:
    """Return the same data as YAML of main's own writing, or raise ValueError."""
    try:
        _check_events(content)
        data = yaml.load(content, _LOADER)  # noqa: S506
        # The frontend gets all integrations' descriptions in one message.
        json_bytes(data)
    except yaml.YAMLError as err:
        raise ValueError("it is not valid YAML") from err
    except TypeError as err:
        raise ValueError("it has a value that JSON cannot hold") from err
    _check_imports(data, is_imported=False)
    return bytes(yaml.dump(data, Dumper=_DUMPER, sort_keys=False, encoding="utf-8"))


def _check_events(content: bytes) -> None:
    """Refuse tags, and measure the document without building it."""
    anchors: dict[str | None, _Extent] = {}
    around = [_Extent()]
    for event in yaml.parse(content, _LOADER):
        if getattr(event, "tag", None):
            raise ValueError(f"it has a YAML tag in line {event.start_mark.line + 1}")
        if isinstance(event, yaml.CollectionStartEvent):
            around.append(_Extent(_NODE_BYTES, 1, event.anchor))
            node = _Extent()
        elif isinstance(event, yaml.CollectionEndEvent):
            node = around.pop()
        elif isinstance(event, yaml.ScalarEvent):
            node = _Extent(_NODE_BYTES + len(event.value), 0, event.anchor)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ValueError("it has an alias of nothing, or of itself")
            node = anchors[event.anchor]
        else:
            continue
        anchors.setdefault(node.anchor, node)
        parent = around[-1]
        parent.size += node.size
        parent.depth = max(parent.depth, node.depth + 1)
        if parent.size > limits.MAX_DATA_FILE_BYTES:
            raise ValueError(f"it expands to over {limits.MAX_DATA_FILE_BYTES} bytes")
        if len(around) + node.depth - 1 > limits.MAX_DATA_DEPTH:
            raise ValueError(f"it is nested over {limits.MAX_DATA_DEPTH} deep")


def _check_imports(value: Any, is_imported: bool) -> None:
    if isinstance(value, dict):
        for key, each in value.items():
            _check_imports(each, is_imported or key in _IMPORTING_KEYS)
    elif isinstance(value, list):
        for each in value:
            if (
                is_imported
                and isinstance(each, str)
                and each.count(".") > 1
                and each.partition(".")[0] not in BASE_PLATFORMS
            ):
                raise ValueError("it filters by a feature of no entity domain")
            _check_imports(each, is_imported)
