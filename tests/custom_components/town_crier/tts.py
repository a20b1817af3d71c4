from homeassistant.components import tts
from homeassistant.exceptions import HomeAssistantError


class Voice:
    supported_languages = ("en", "fr")
    default_language = "en"
    supported_options = ("answer_as",)

    async def async_get_tts_audio(self, message, language, options):
        if message == "hoarse":
            raise HomeAssistantError("Lost my voice")
        audio = bytes(44) + f"{message} ({language})".encode() + bytes(200_000)
        return options.get("answer_as", "wav"), audio


class Crier(Voice, tts.TextToSpeechEntity):
    _attr_name = "Crier"


class OldCrier(Voice, tts.Provider):
    name = "Old crier"


async def async_setup_entry(hass, entry, add):
    add([Crier()])


async def async_get_engine(hass, config, discovery_info=None):
    return OldCrier()
