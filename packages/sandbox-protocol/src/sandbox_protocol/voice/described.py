"""Answers for an engine in another process, from the traits that it was described by.

These classes go before Home Assistant's own. Their packages are imported by the time
that anything asks.
"""

from importlib import import_module
from typing import Any

from ..messages.voice import traits_pb2 as pb
from .describing import ANY_OTHER


class DescribedTts:
    """The members of a text-to-speech engine that do not wait."""

    traits = pb.Tts()
    default_options: Any = None

    @property
    def supported_languages(self) -> list[str]:
        """Return the languages that it speaks."""
        return list(self.traits.languages)

    @property
    def default_language(self) -> str | None:
        """Return the one for a caller that names none."""
        traits = self.traits
        return traits.default_language if traits.HasField("default_language") else None

    @property
    def supported_options(self) -> list[str] | None:
        """Return the names of its options."""
        return list(self.traits.options) or None

    def async_supports_streaming_input(self) -> bool:
        """Return whether it starts to speak before the text is whole."""
        return self.traits.streams_input

    def async_get_supported_voices(self, language: str) -> list[Any] | None:
        """Return its voices for a language."""
        voice = import_module("homeassistant.components.tts").Voice
        key = language if language in self.traits.languages else ANY_OTHER
        for group in self.traits.voices:
            if key in group.languages:
                return [voice(each.id, each.name) for each in group.voices]
        return None


def _members(field: str, enum: str) -> property:
    """Return a property with those of a field's values that an enum of `stt` has."""

    def read(self: DescribedStt) -> list[Any]:
        kind = getattr(import_module("homeassistant.components.stt"), enum)
        return [kind(each) for each in getattr(self.traits, field) if each in kind]

    return property(read)


class DescribedStt:
    """The members of a speech-to-text engine that do not wait."""

    traits = pb.Stt()

    supported_formats = _members("formats", "AudioFormats")
    supported_codecs = _members("codecs", "AudioCodecs")
    supported_bit_rates = _members("bit_rates", "AudioBitRates")
    supported_sample_rates = _members("sample_rates", "AudioSampleRates")
    supported_channels = _members("channels", "AudioChannels")

    @property
    def supported_languages(self) -> list[str]:
        """Return the languages that it understands."""
        return list(self.traits.languages)

    @property
    def audio_processing(self) -> Any:
        """Return what it wants done to the audio."""
        return _processing(self.traits.processing)

    def async_get_audio_processing(self, metadata: Any) -> Any:
        """Return the same for one request."""
        special = self.traits.processing_for.get(metadata.language)
        return self.audio_processing if special is None else _processing(special)


def _processing(wanted: pb.Stt.Processing) -> Any:
    return import_module("homeassistant.components.stt").SpeechAudioProcessing(
        requires_external_vad=wanted.requires_external_vad,
        prefers_auto_gain_enabled=wanted.prefers_auto_gain_enabled,
        prefers_noise_reduction_enabled=wanted.prefers_noise_reduction_enabled,
    )
