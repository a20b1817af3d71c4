"""Reads a constant of a module that takes seconds to import."""

import ast
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
import sys
from typing import Any

from homeassistant import const


def constant_of(module: str, name: str) -> Any:
    """Return a constant of Home Assistant's, if it can without importing its module.

    `bootstrap` and `runner` import some fifty components. A running home has done so,
    and the command line needs none of them.
    """
    if module not in sys.modules and (spec := find_spec(module)) and spec.origin:
        with suppress(NameError, OSError):
            for statement in ast.parse(Path(spec.origin).read_bytes()).body:
                match statement:
                    case ast.Assign([ast.Name(target)], value) if target == name:
                        code = compile(ast.Expression(value), spec.origin, "eval")
                        return eval(code, dict(vars(const)))  # noqa: S307
    return getattr(import_module(module), name)
