"""The two steps of every entity action: choosing the entities, and calling them.

Neither has a hook. Replacing an action's handler would not do, since integrations on
main wrap those and keep the one that they found.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import service

from sandbox_protocol.seams import intercept

type Step = Callable[..., Awaitable[Any]]


def open_entity_calls(hass: HomeAssistant, choose: Step, call: Step) -> None:
    """Put a function around each step. It gets Home Assistant's own first."""
    # These are called for every instance, and act only on the proxies that they meet.
    intercept(service, "_resolve_entity_service_call_entities", choose)
    intercept(service, "_async_handle_entity_calls", call)
