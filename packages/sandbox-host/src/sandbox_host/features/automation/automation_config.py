"""What a child gets to see of an automation.

It gets the config of its own trigger, condition or action, and only those parts of
the variables that templates in that config use.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
import re
from typing import Any

from homeassistant.const import CONF_ENABLED, CONF_VARIABLES
from homeassistant.helpers import config_validation as cv
from homeassistant.helpers.template import is_template_string
import jinja2
from jinja2 import nodes

from ...ha.releases import vol

type _Path = tuple[str, ...]

# Home Assistant leaves it to each platform's schema to convert these.
_MAINS: dict[str, Callable[[Any], Any]] = {
    CONF_ENABLED: vol.Schema(vol.Any(cv.boolean, cv.template)),
    CONF_VARIABLES: cv.SCRIPT_VARIABLES_SCHEMA,
}

# It only parses, so it needs Home Assistant's syntax but none of its functions.
_PARSER = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])

# Matches overlap, so that `states.sensor.power` yields `sensor.power` too.
_DOTTED = re.compile(r"(?=\b(\w+\.\w+))")


def own_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a config without the keys that Home Assistant itself acts on."""
    return {k: v for k, v in config.items() if k not in _MAINS}


def main_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return a config with the keys that Home Assistant acts on ready for that."""
    return {
        key: _MAINS[key](value)
        if key in _MAINS and isinstance(value, (str, int, dict))
        else value
        for key, value in config.items()
    }


def dotted_names(config: Mapping[str, Any]) -> set[str]:
    """Return everything in a config that could be an entity id."""
    return {name for text in _texts(config) for name in _DOTTED.findall(text)}


def used_variables(
    config: Mapping[str, Any], variables: Mapping[str, Any] | None
) -> dict[str, Any]:
    """Return the variables, cut down to what the config's templates can read."""
    paths = {
        path
        for text in _texts(config)
        if is_template_string(text)
        for path in _paths_in(text)
    }
    return _select(variables or {}, paths)


def _select(values: Mapping[str, Any], paths: set[_Path]) -> dict[str, Any]:
    selected = {}
    for name, value in values.items():
        if not (rests := {path[1:] for path in paths if path[0] == name}):
            continue
        # A method, such as `items`, can reach all of a dictionary.
        if isinstance(value, Mapping) and all(
            rest and not hasattr(value, rest[0]) for rest in rests
        ):
            selected[name] = _select(value, rests)
        else:
            selected[name] = value
    return selected


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


@lru_cache(maxsize=256)
def _paths_in(template: str) -> frozenset[_Path]:
    try:
        return frozenset(_paths(_PARSER.parse(template), ()))
    except jinja2.TemplateSyntaxError:
        return frozenset()


def _paths(node: nodes.Node, rest: _Path) -> Iterator[_Path]:
    """Yield each name that is read, with the fixed keys that follow it."""
    match node:
        case nodes.Name(ctx="load"):
            yield (node.name, *rest)
        case nodes.Getattr():
            yield from _paths(node.node, (node.attr, *rest))
        case nodes.Getitem(arg=nodes.Const(value=str(key))):
            yield from _paths(node.node, (key, *rest))
        case _:
            for child in node.iter_child_nodes():
                yield from _paths(child, ())
