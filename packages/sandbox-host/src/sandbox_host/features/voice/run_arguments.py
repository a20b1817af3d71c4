"""The arguments with which a child may start a pipeline."""

from importlib import import_module
from typing import Any

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_TEXT_CHARS

from ...ha.releases import vol
from ...model.limits import MAX_BUFFERED_SECONDS, MAX_NAME_CHARS
from .audio_formats import checked_format, checked_options

_NAME = vol.All(str, vol.Length(max=MAX_NAME_CHARS))
_NUMBER = vol.All(vol.Any(int, float), vol.Range(min=0, max=2**31))
_WHOLE = vol.All(int, vol.Range(min=0, max=2**31))

_AUDIO_SETTINGS = {
    "auto_gain_dbfs": _WHOLE,
    "is_vad_enabled": bool,
    "noise_suppression_level": _WHOLE,
    "silence_seconds": _NUMBER,
    "volume_multiplier": _NUMBER,
}
_WAKE_WORD_SETTINGS = {
    "audio_seconds_to_buffer": vol.All(_NUMBER, vol.Range(max=MAX_BUFFERED_SECONDS)),
    "timeout": vol.Any(None, _NUMBER),
}
_METADATA = {
    "bit_rate": "AudioBitRates",
    "channel": "AudioChannels",
    "codec": "AudioCodecs",
    "format": "AudioFormats",
    "sample_rate": "AudioSampleRates",
}


def checked_arguments(given: dict[str, Any], *, has_satellite: bool) -> dict[str, Any]:
    """Return them as Home Assistant takes them, or raise. Assist must be loaded."""
    assist = import_module("homeassistant.components.assist_pipeline")
    fields: dict[str, Any] = {
        "audio_settings": _record(assist.AudioSettings, _AUDIO_SETTINGS),
        "end_stage": vol.Coerce(assist.PipelineStage),
        "start_stage": vol.Coerce(assist.PipelineStage),
        "wake_word_audio_ms": _WHOLE,
        "wake_word_phrase": _NAME,
    }
    if not has_satellite:
        stt = import_module("homeassistant.components.stt")
        metadata = {k: vol.Coerce(getattr(stt, v)) for k, v in _METADATA.items()}
        fields |= {
            "conversation_extra_system_prompt": vol.All(
                str, vol.Length(max=MAX_TEXT_CHARS)
            ),
            "conversation_id": _NAME,
            "device_id": _NAME,
            "pipeline_id": _NAME,
            "satellite_id": _NAME,
            "stt_metadata": _record(stt.SpeechMetadata, metadata | {"language": _NAME}),
            "tts_audio_output": _output,
            "wake_word_settings": _record(assist.WakeWordSettings, _WAKE_WORD_SETTINGS),
        }
    try:
        arguments: dict[str, Any] = vol.Schema(fields)(given)
    except (TypeError, vol.Invalid) as err:
        raise ProtocolError(f"A pipeline cannot start with that: {err!s:.200}") from err
    return arguments


def _record(kind: type, fields: dict[str, Any]) -> Any:
    return vol.All(vol.Schema(fields), lambda values: kind(**values))


def _output(value: object) -> object:
    return checked_options(value) if isinstance(value, dict) else checked_format(value)
