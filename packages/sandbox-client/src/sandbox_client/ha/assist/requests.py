"""The functions by which an integration puts a request to an agent or an AI task.

They find only the entities of their own process.
"""

from annotationlib import Format
from collections.abc import Awaitable, Callable
from functools import partial
from inspect import signature
from types import ModuleType
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

from ..imports.watching import when_imported

type _Ask = Callable[[str, dict[str, Any]], Awaitable[Any]]

_ASK: HassKey[_Ask] = HassKey("sandbox_client.requests")
# By component: the module that defines its functions, and their names.
_FUNCTIONS = {
    "ai_task": (
        "task",
        ("async_evaluate", "async_generate_data", "async_generate_image"),
    ),
    "conversation": ("agent_manager", ("async_converse",)),
}


def open_requests(hass: HomeAssistant, ask: _Ask) -> None:
    """Hand `ask` the name of each function that is called, and its arguments."""
    hass.data[_ASK] = ask
    for domain, (module, names) in _FUNCTIONS.items():
        when_imported(
            f"homeassistant.components.{domain}", partial(_prepare, module, names)
        )


def _prepare(module: str, names: tuple[str, ...], package: ModuleType) -> None:
    for owner in (package, getattr(package, module)):
        for name in filter(partial(hasattr, owner), names):
            intercept(owner, name, _async_request)


async def _async_request(
    original: Callable[..., Awaitable[Any]], /, *args: Any, **kwargs: Any
) -> Any:
    takes = signature(original, annotation_format=Format.STRING)
    arguments = takes.bind(*args, **kwargs).arguments
    if ask := arguments.pop("hass").data.get(_ASK):
        return await ask(original.__name__, arguments)
    return await original(*args, **kwargs)
