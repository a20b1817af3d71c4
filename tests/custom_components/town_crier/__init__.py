"""Has a voice and a satellite, and uses Home Assistant's helpers for both."""

from homeassistant.components import assist_pipeline, media_source, stt, tts as speech
from homeassistant.core import Context, SupportsResponse

PLATFORMS = ["assist_satellite", "tts"]
WAV = {"preferred_format": "wav"}


async def pieces(*items):
    for each in items:
        yield each


def as_text(audio):
    """Return what the tests' engines have put after the header."""
    return audio[44:].replace(b"\0", b"").decode()


async def engines(hass, engine):
    found = speech.get_engine_instance(hass, engine)
    scribe = stt.async_get_speech_to_text_engine(hass, "stt.scribe")
    return {
        "default": speech.async_default_engine(hass),
        "voices": [each.voice_id for each in found.async_get_supported_voices("en")],
        "said": as_text((await found.async_get_tts_audio("Hi", "en", WAV))[1]),
        "needs_vad": scribe.audio_processing.requires_external_vad,
        "pipelines": [each.name for each in assist_pipeline.async_get_pipelines(hass)],
    }


async def fetch(hass, engine=None, media_id=None):
    media_id = media_id or speech.generate_media_source_id(
        hass, "Oyez", engine, None, WAV
    )
    extension, audio = await speech.async_get_media_source_audio(hass, media_id)
    return [extension, as_text(audio)]


async def resolve(hass, engine):
    media_id = speech.generate_media_source_id(hass, "Hear ye", engine, None, WAV)
    return (await media_source.async_resolve_media(hass, media_id, None)).url


async def stream(hass, engine):
    result = speech.async_create_stream(hass, engine, options=WAV)
    result.async_set_message_stream(pieces("All is ", "wéll"))
    audio = b"".join([each async for each in result.async_stream_result()])
    return {"text": as_text(audio), "url": result.url}


async def command(hass, said, device_id=None):
    events = []
    await assist_pipeline.async_pipeline_from_audio_stream(
        hass,
        context=Context(),
        event_callback=events.append,
        stt_metadata=stt.SpeechMetadata(
            "",
            stt.AudioFormats.WAV,
            stt.AudioCodecs.PCM,
            stt.AudioBitRates.BITRATE_16,
            stt.AudioSampleRates.SAMPLERATE_16000,
            stt.AudioChannels.CHANNEL_MONO,
        ),
        stt_stream=pieces(said.encode().ljust(3200, b"\0")),
        device_id=device_id,
        end_stage=assist_pipeline.PipelineStage.INTENT,
    )
    return [each.type.value for each in events]


async def satellite(hass, method, **arguments):
    return await getattr(hass.data["town_crier"], method)(**arguments)


async def async_setup(hass, config):
    async def do(call):
        data = dict(call.data)
        return {"result": await globals()[data.pop("deed")](hass, **data)}

    hass.services.async_register(
        "town_crier", "do", do, supports_response=SupportsResponse.ONLY
    )
    return True


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True


async def async_unload_entry(hass, entry):
    return await hass.config_entries.async_unload_platforms(entry, PLATFORMS)
