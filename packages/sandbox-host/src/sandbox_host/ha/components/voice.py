"""What the components of speech and of Assist keep to themselves.

They list their engines only in WebSocket commands, and choose each token of speech.
They tell no one of a new preferred pipeline, or of a satellite's next state. What they
convert speech to, how much that makes and whether it is kept, an engine never sees.
"""

from asyncio import Future
from collections.abc import AsyncGenerator, Callable
from typing import Any

from homeassistant.core import CALLBACK_TYPE, HomeAssistant, callback
from homeassistant.helpers.dispatcher import (
    async_dispatcher_connect,
    async_dispatcher_send,
)
from homeassistant.helpers.entity_component import DATA_INSTANCES

from sandbox_protocol.seams import intercept

# Keys of `hass.data`. Importing them would load the components.
_SPEECH_MANAGER = "tts_manager"
_STT_PROVIDERS = "stt_providers"

_SIGNAL_PREFERRED = "sandbox.preferred_pipeline"


def speech_manager(hass: HomeAssistant) -> Any:
    """Return the `SpeechManager`."""
    return hass.data[_SPEECH_MANAGER]


def engines_of(hass: HomeAssistant, domain: str) -> dict[str, Any]:
    """Return the entities and providers of `tts` or `stt`, by id."""
    entities = hass.data[DATA_INSTANCES][domain].entities
    providers: dict[str, Any] = (
        speech_manager(hass).providers if domain == "tts" else hass.data[_STT_PROVIDERS]
    )
    return {each.entity_id: each for each in entities} | providers


@callback
def async_rename_result(hass: HomeAssistant, result: Any, token: str) -> None:
    """Give another token to a result stream that no one knows of yet."""
    result.delete()
    result.token = token
    speech_manager(hass).token_to_stream[token] = result


@callback
def async_follow_preferred(
    hass: HomeAssistant, store: Any, action: Callable[[], None]
) -> CALLBACK_TYPE:
    """Call back when the user prefers another pipeline, and return what ends that."""
    if "async_set_preferred_item" not in vars(store):
        set_preferred = store.async_set_preferred_item

        def set_and_tell(item_id: str) -> None:
            set_preferred(item_id)
            async_dispatcher_send(hass, _SIGNAL_PREFERRED)

        store.async_set_preferred_item = set_and_tell
    return async_dispatcher_connect(hass, _SIGNAL_PREFERRED, action)


class WatchedEngine:
    """A text-to-speech engine that has a say in its speech as main has converted it."""

    def watched(
        self, audio: AsyncGenerator[bytes], options: dict[str, Any]
    ) -> AsyncGenerator[bytes]:
        """Return the audio for the cache. No work has begun on it yet."""
        raise NotImplementedError

    def may_store(self, folder: str) -> bool:
        """Return whether new speech may go into the cache on disk."""
        raise NotImplementedError


def open_conversion(hass: HomeAssistant) -> None:
    """Have the speech of each `WatchedEngine` pass through it. `tts` is set up."""
    manager = type(speech_manager(hass))
    intercept(manager, "_async_generate_tts_audio", _generate)
    intercept(manager, "_load_data_into_cache", _load)


def _load(
    original: Callable[..., object],
    manager: Any,
    cache: object,
    engine: object,
    message: str,
    store_to_disk: bool,
    *rest: object,
) -> object:
    store_to_disk = store_to_disk and _may_store(engine, manager.cache_dir)
    return original(manager, cache, engine, message, store_to_disk, *rest)


def _may_store(engine: object, folder: str) -> bool:
    return not isinstance(engine, WatchedEngine) or engine.may_store(folder)


def _generate(
    original: Callable[..., AsyncGenerator[bytes]],
    manager: object,
    engine: object,
    text: object,
    language: str,
    options: dict[str, Any],
) -> AsyncGenerator[bytes]:
    audio = original(manager, engine, text, language, options)
    if isinstance(engine, WatchedEngine):
        return engine.watched(audio, options)
    return audio


class SteeredSatellite:
    """Comes before `AssistSatelliteEntity`, whose state and question are not public."""

    _ask_question_future: Future[str | None] | None

    def async_steer(self, state: str) -> None:
        """Act on the state that Assist has chosen."""
        raise NotImplementedError

    def async_end_question(self) -> None:
        """Leave a question unanswered, if one waits."""
        if (answer := self._ask_question_future) and not answer.done():
            answer.set_result(None)

    def _set_state(self, state: str) -> None:
        self.async_steer(state)
