"""What `tts`, `stt` and `assist_satellite` keep to themselves.

They list their engines only in WebSocket commands, choose each token of speech, and
tell no one of the state that Assist has put a satellite in.
"""

from asyncio import Future
from typing import Any

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.entity_component import DATA_INSTANCES

# Keys of `hass.data`. Importing them would load the components.
_SPEECH_MANAGER = "tts_manager"
_STT_PROVIDERS = "stt_providers"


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
