"""Writes down what Home Assistant asks of an engine or a satellite without waiting.

`described` answers from that on the other side.
"""

from contextlib import suppress
from importlib import import_module
from typing import Any

from ..messages.voice import traits_pb2 as pb
from ..values import ValueCodec

ANY_OTHER = ""
"""The language under which the voices for all that are not listed go."""


def tts_traits(engine: Any, values: ValueCodec) -> pb.Tts:
    """Return the traits of a text-to-speech entity or provider."""
    streams_input = getattr(engine, "async_supports_streaming_input", bool)
    traits = pb.Tts(
        name=engine.name if isinstance(engine.name, str) else None,
        languages=engine.supported_languages,
        default_language=engine.default_language,
        options=engine.supported_options,
        default_options=values.encode(dict(engine.default_options or {}), lenient=True),
        streams_input=bool(streams_input()),
    )
    lists: list[list[Any]] = []
    for language in (*traits.languages, ANY_OTHER):
        if (voices := _voices(engine, language)) is None:
            continue
        if voices not in lists:
            lists.append(voices)
            traits.voices.add().voices.extend(
                pb.Tts.Voice(id=str(each.voice_id), name=str(each.name))
                for each in voices
            )
        traits.voices[lists.index(voices)].languages.append(language)
    return traits


def _voices(engine: Any, language: str) -> list[Any] | None:
    # Some look the language up, and have voices for only a few.
    with suppress(Exception):
        return list(engine.async_get_supported_voices(language))
    return None


def stt_traits(engine: Any) -> pb.Stt:
    """Return the traits of a speech-to-text entity or provider."""
    traits = pb.Stt(
        languages=engine.supported_languages,
        formats=engine.supported_formats,
        codecs=engine.supported_codecs,
        bit_rates=engine.supported_bit_rates,
        sample_rates=engine.supported_sample_rates,
        channels=engine.supported_channels,
        processing=pb.Stt.Processing(**vars(engine.audio_processing)),
    )
    # This came with 2026.12.
    if processing_for := getattr(engine, "async_get_audio_processing", None):
        for language in traits.languages:
            wanted = pb.Stt.Processing(
                **vars(processing_for(_as_assist_asks(language)))
            )
            if wanted != traits.processing:
                traits.processing_for[language].CopyFrom(wanted)
    return traits


def _as_assist_asks(language: str) -> object:
    stt = import_module("homeassistant.components.stt")
    return stt.SpeechMetadata(
        language,
        stt.AudioFormats.WAV,
        stt.AudioCodecs.PCM,
        stt.AudioBitRates.BITRATE_16,
        stt.AudioSampleRates.SAMPLERATE_16000,
        stt.AudioChannels.CHANNEL_MONO,
    )


def satellite_traits(satellite: Any, values: ValueCodec) -> pb.Satellite:
    """Return the traits of a satellite."""
    traits = pb.Satellite(
        pipeline_entity_id=satellite.pipeline_entity_id,
        vad_sensitivity_entity_id=satellite.vad_sensitivity_entity_id,
        timer_list_entity_id=getattr(satellite, "timer_list_entity_id", None) or "",
        tts_options=values.encode(dict(satellite.tts_options or {}), lenient=True),
    )
    with suppress(NotImplementedError):
        if configuration := satellite.async_get_configuration():
            traits.configuration.CopyFrom(
                pb.Satellite.Configuration(
                    available=[
                        pb.Satellite.WakeWord(
                            id=each.id,
                            wake_word=each.wake_word,
                            trained_languages=each.trained_languages,
                        )
                        for each in configuration.available_wake_words
                    ],
                    active=configuration.active_wake_words,
                    max_active=configuration.max_active_wake_words,
                )
            )
    return traits
