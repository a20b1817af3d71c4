"""Where `tts` and `stt` keep their engines, and where `tts` makes speech.

They know only the engines of their own process, and a result's URL is served by the
manager that made it. So the child adds main's engines, and leaves each result to main.
"""

from collections.abc import Awaitable, Callable, Mapping
from types import ModuleType
from typing import Any, NoReturn, Protocol

from homeassistant.core import HomeAssistant
from homeassistant.helpers.entity_component import DATA_INSTANCES
from homeassistant.util.hass_dict import HassKey

from sandbox_protocol.seams import intercept

from ..imports.watching import when_imported

# Keys of `hass.data`. Importing them would load the components.
_SPEECH_MANAGER = "tts_manager"
_STT_PROVIDERS = "stt_providers"


class Speech(Protocol):
    """Has main make speech."""

    def default_engine(self, domain: str) -> str | None:
        """Return main's choice in `tts` or `stt`."""

    def on_result(self, result: Any, request: Mapping[str, Any]) -> None:
        """Take over a new result stream, which was made with these arguments."""

    def result_of(self, manager: Any, token: str) -> Any:
        """Return a result stream of main's."""

    async def async_audio(self, media_id: str) -> tuple[str, bytes]:
        """Return the format and the audio that a media id stands for."""

    def refuse(self, what: str) -> NoReturn:
        """Report a use that does not cross, and raise."""


type _OnProvider = Callable[[str, Any, bool], None]

_SPEECH: HassKey[Speech] = HassKey("sandbox_client.speech")
_ON_PROVIDER: HassKey[_OnProvider] = HassKey("sandbox_client.on_provider")


def open_speech(hass: HomeAssistant, speech: Speech) -> None:
    """Have the helpers of both components turn to `speech`."""
    hass.data[_SPEECH] = speech
    when_imported("homeassistant.components.tts", _prepare_tts)
    when_imported("homeassistant.components.stt", _prepare_stt)


def open_providers(hass: HomeAssistant, on_provider: _OnProvider) -> None:
    """Be told of each provider's integration, and whether it has loaded it itself."""
    hass.data[_ON_PROVIDER] = on_provider
    when_imported("homeassistant.components.tts", _prepare_providers)


def providers_of(hass: HomeAssistant, domain: str) -> dict[str, Any]:
    """Return the table of the engines that a component knows besides its entities."""
    table: dict[str, Any] = (
        hass.data[_SPEECH_MANAGER].providers
        if domain == "tts"
        else hass.data[_STT_PROVIDERS]
    )
    return table


def find_providers_as_entities(hass: HomeAssistant, domain: str) -> None:
    """Have the providers with an entity's id found where entities are looked for."""
    component, providers = hass.data[DATA_INSTANCES][domain], providers_of(hass, domain)
    get_entity = component.get_entity
    vars(component)["get_entity"] = lambda entity_id: (
        ("." in entity_id and providers.get(entity_id)) or get_entity(entity_id)
    )


def _prepare_tts(tts: ModuleType) -> None:
    intercept(tts, "async_default_engine", _default_tts)
    intercept(tts, "async_get_media_source_audio", _async_get_audio)
    intercept(tts, "async_get_stream", _get_stream)
    intercept(tts.SpeechManager, "async_create_result_stream", _create_result)
    # This came with 2026.12.
    if hasattr(tts, "async_create_audio_stream"):
        intercept(tts, "async_create_audio_stream", _create_audio_stream)


def _prepare_stt(stt: ModuleType) -> None:
    intercept(stt, "async_default_engine", _default_stt)


def _prepare_providers(tts: ModuleType) -> None:
    intercept(tts.SpeechManager, "async_register_legacy_engine", _register_provider)


def _default_tts(original: Callable[..., Any], hass: HomeAssistant) -> Any:
    speech = hass.data.get(_SPEECH)
    return speech.default_engine("tts") if speech else original(hass)


def _default_stt(original: Callable[..., Any], hass: HomeAssistant) -> Any:
    speech = hass.data.get(_SPEECH)
    return speech.default_engine("stt") if speech else original(hass)


async def _async_get_audio(
    original: Callable[..., Awaitable[Any]], hass: HomeAssistant, media_source_id: str
) -> Any:
    if speech := hass.data.get(_SPEECH):
        return await speech.async_audio(media_source_id)
    return await original(hass, media_source_id)


def _get_stream(original: Callable[..., Any], hass: HomeAssistant, token: str) -> Any:
    if (result := original(hass, token)) is None and (speech := hass.data.get(_SPEECH)):
        return speech.result_of(hass.data[_SPEECH_MANAGER], token)
    return result


def _create_result(
    original: Callable[..., Any], manager: Any, engine: str, *args: Any, **kwargs: Any
) -> Any:
    result = original(manager, engine, *args, **kwargs)
    if speech := manager.hass.data.get(_SPEECH):
        names = ("use_file_cache", "language", "options")
        speech.on_result(result, dict(zip(names, args, strict=False)) | kwargs)
    return result


def _create_audio_stream(
    original: Callable[..., Any], hass: HomeAssistant, *args: Any, **kwargs: Any
) -> Any:
    if speech := hass.data.get(_SPEECH):
        speech.refuse("async_create_audio_stream")
    return original(hass, *args, **kwargs)


def _register_provider(
    original: Callable[..., None], manager: Any, engine: str, provider: Any, config: Any
) -> None:
    original(manager, engine, provider, config)
    if on_provider := manager.hass.data.get(_ON_PROVIDER):
        on_provider(engine, provider, not config)
