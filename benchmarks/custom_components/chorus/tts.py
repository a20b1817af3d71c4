from homeassistant.components import tts

# Five seconds at 22 kHz, in the chunks that Piper sends.
_CHUNK, _CHUNKS = bytes(2048), 108


class Mouth(tts.TextToSpeechEntity):
    _attr_name = "Chorus"
    _attr_default_language = "en"
    _attr_supported_languages = ("en",)

    async def async_stream_tts_audio(self, request):
        async def audio():
            async for _ in request.message_gen:
                for _ in range(_CHUNKS):
                    yield _CHUNK

        return tts.TTSAudioResponse("mp3", audio())


async def async_setup_entry(hass, entry, add):
    add([Mouth()])
