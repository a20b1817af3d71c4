"""Chat logs, and the tools of language models.

A chat log has no way to take content whose tools have run elsewhere. The `llm` platform
must answer without waiting, and the APIs that it adds to have a fixed serializer.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant

from sandbox_protocol.seams import intercept

if TYPE_CHECKING:
    from homeassistant.components.conversation import ChatLog, Content
    from homeassistant.helpers.llm import API

_GATHER = "sandbox.gather_tools"


def apis_in(hass: HomeAssistant) -> Mapping[str, API]:
    """Return the registered APIs by id, without importing the helper."""
    apis: Mapping[str, API] = hass.data.get("llm_apis", {})
    return apis


def announce(log: ChatLog, added: Content | None = None) -> None:
    """Tell a log's subscribers of content that was added, or of any other change."""
    from homeassistant.components.conversation import chat_log, const  # noqa: PLC0415

    kinds = const.ChatLogEventType
    chat_log._async_notify_subscribers(
        log.hass,
        log.conversation_id,
        kinds.CONTENT_ADDED if added else kinds.UPDATED,
        {"content": added.as_dict()} if added else {"chat_log": log.as_dict()},
    )


def open_tools(
    hass: HomeAssistant,
    gather: Callable[..., Awaitable[Any]],
    serialize: Callable[..., Any],
) -> None:
    """Intercept the gathering of the platforms' tools, and their serializer."""
    from homeassistant.components import llm  # noqa: PLC0415

    hass.data[_GATHER] = gather
    intercept(llm, "async_get_tools", _async_get_tools)
    intercept(llm, "selector_serializer", serialize)


async def _async_get_tools(
    original: Callable[..., Awaitable[Any]],
    hass: HomeAssistant,
    *args: Any,
    **named: Any,
) -> Any:
    if gather := hass.data.get(_GATHER):
        return await gather(original, hass, *args, **named)
    return await original(hass, *args, **named)
