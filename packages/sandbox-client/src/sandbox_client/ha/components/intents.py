"""The table of intent handlers, the search for targets, and the timers.

Home Assistant announces neither a new handler nor one that is removed. A search for
targets would find none of main's entities, and the user must be told of that.
"""

from collections.abc import Callable
from typing import Any, Protocol

from homeassistant.core import Context, HomeAssistant
from homeassistant.helpers import intent
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept


class Watcher(Protocol):
    """Is told what an integration does, while that is on the stack."""

    def on_register(self, handler: intent.IntentHandler) -> None:
        """Note a new handler."""

    def on_remove(self, intent_type: str) -> None:
        """Note that a handler is gone."""

    def on_gap(self, kind: str) -> None:
        """Note a use of something that only main has."""


LLM_APIS = "llm_apis"
# By its value, so that a child need not import the component.
_TIMERS = "intent.timer"
_WATCHER: HassKey[Watcher] = HassKey("sandbox_client.intents")

type _Find = Callable[[Context | None], Callable[..., Any] | None]

_FIND: HassKey[_Find] = HassKey("sandbox_client.other_intents")


class _Handlers(dict[str, intent.IntentHandler]):
    def __init__(self, watcher: Watcher) -> None:
        super().__init__()
        self._watcher = watcher

    def __setitem__(self, intent_type: str, handler: intent.IntentHandler) -> None:
        super().__setitem__(intent_type, handler)
        self._watcher.on_register(handler)

    def pop(self, intent_type: str, *default: Any) -> Any:
        if intent_type in self:
            self._watcher.on_remove(intent_type)
        return super().pop(intent_type, *default)


class _Timers:
    """Stands in for the `intent` component's manager, and never has a timer."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def is_timer_device(self, device_id: str) -> bool:
        self._watcher.on_gap("using the timers of")
        return False

    def register_handler(self, device_id: str, handler: object) -> Callable[[], None]:
        self._watcher.on_gap("using the timers of")
        return lambda: None


def open_intents(hass: HomeAssistant, watcher: Watcher) -> None:
    """Tell `watcher` of intents. Call this before any integration is imported."""
    hass.data[_WATCHER] = watcher
    hass.data[intent.DATA_KEY] = _Handlers(watcher)
    hass.data[_TIMERS] = _Timers(watcher)
    intercept(intent, "async_match_targets", _match)


def open_handling(hass: HomeAssistant, find: _Find) -> None:
    """Ask `find` for what handles an intent for which the child has no handler."""
    hass.data[_FIND] = find
    intercept(intent, "async_handle", _async_handle)


async def _async_handle(
    original: Callable[..., Any],
    /,
    hass: HomeAssistant,
    platform: str,
    intent_type: str,
    slots: object = None,
    text_input: str | None = None,
    context: Context | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if (
        (find := hass.data.get(_FIND))
        and intent_type not in hass.data[intent.DATA_KEY]
        and (handle := find(context))
    ):
        return await handle(intent_type, slots)
    return await original(
        hass, platform, intent_type, slots, text_input, context, *args, **kwargs
    )


def _match(
    original: Callable[..., Any], /, hass: HomeAssistant, *args: Any, **kwargs: Any
) -> Any:
    if watcher := hass.data.get(_WATCHER):
        watcher.on_gap("matching the targets of")
    return original(hass, *args, **kwargs)
