"""The functions through which an integration would use a capability that is off.

Left alone they fail on some missing key, which tells no one why.
"""

from collections.abc import Callable
from inspect import iscoroutinefunction
from pkgutil import resolve_name
import sys
from typing import Any

from homeassistant.loader import PACKAGE_BUILTIN

from sandbox_protocol.seams import intercept, rebind


def is_imported(name: str) -> bool:
    """Return whether the module of `module:function` has been imported."""
    return name.partition(":")[0] in sys.modules


def replace(name: str, instead: Callable[[], None]) -> None:
    """Call `instead` in place of a function, in the whole process. This blocks."""

    async def async_instead() -> None:
        instead()

    def interceptor(original: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return async_instead() if iscoroutinefunction(original) else instead()

    module, _, path = name.partition(":")
    owner, _, function = path.rpartition(".")
    intercept(resolve_name(f"{module}:{owner}"), function, interceptor)
    rebind(v for k, v in sys.modules.copy().items() if k.startswith(PACKAGE_BUILTIN))
