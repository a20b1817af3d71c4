"""The proxies of text-to-speech, speech-to-text and wake word engines.

Main's own components cache, convert and serve speech, and run the pipelines. Nothing
here imports one of them before it has an entity.
"""

from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import ExitStack, aclosing
from importlib import import_module
from typing import Any

from homeassistant.const import ATTR_FRIENDLY_NAME
from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.helpers.importlib import async_import_module
from homeassistant.setup import async_setup_component
from homeassistant.util.signal_type import SignalType

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import CHUNK_BYTES, MAX_TEXT_CHARS
from sandbox_protocol.messages.voice import engines_pb2 as pb, traits_pb2
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import well_formed
from sandbox_protocol.values import ValueCodec
from sandbox_protocol.voice.described import DescribedStt, DescribedTts
from sandbox_protocol.voice.relays import drawn, encoded, offered

from ...ha.components.voice import open_conversion
from ...ha.entries import yaml_config
from ...model.const import PACKAGE
from ...model.limits import MAX_SPEECH_BYTES, MAX_TRAITS_BYTES
from ..base import Feature, require_size
from ..lifecycle.payloads import PayloadReceiver
from .audio_formats import checked_format, checked_options, require_languages
from .budget import Budget
from .conversion import BoundedEngine
from .traits import VoiceProxy

_PROVIDERS = f"{PACKAGE}.features.voice.providers"
SIGNAL_ENGINES: SignalType[()] = SignalType("sandbox.engines")
"""A sandboxed engine has other traits."""


class EngineBridge(Feature):
    """Carries audio and text to and from one process's engines."""

    _payloads = needs(PayloadReceiver)

    def register(self) -> None:
        """Take the child's providers."""
        self.streams = self._payloads.streams
        self._budget = Budget(MAX_SPEECH_BYTES, "bytes of speech")
        self.peer.on_call(pb.OfferProvider, self._async_take_provider)

    async def _async_take_provider(self, offer: pb.OfferProvider) -> None:
        require_size("An engine's description", offer.ByteSize(), MAX_TRAITS_BYTES)
        if await async_setup_component(self.hass, "tts", yaml_config(self.hass)):
            providers = await async_import_module(self.hass, _PROVIDERS)
            providers.async_take(self.integrations[offer.integration], self.peer, offer)

    async def async_speak(
        self, request: pb.Speak, text: str | AsyncIterable[str], options: Any
    ) -> tuple[str | None, AsyncGenerator[bytes]]:
        """Return the format of an engine's speech if it has any, and the audio."""
        request.options = self.values.encode(options)

        async def async_fill(sink: int) -> None:
            request.sink = sink
            with ExitStack() as stack:
                if isinstance(text, str):
                    request.message = well_formed(text)
                else:
                    offer = offered(self.streams, encoded(text))
                    request.source = stack.enter_context(offer)
                await self.peer.call(request)

        audio = self._counted(drawn(self.streams, async_fill))
        if (name := await anext(audio, None)) is None:
            return None, audio
        try:
            return checked_format(name.decode(errors="replace")), audio
        except ProtocolError:
            await audio.aclose()
            raise

    async def async_speak_whole(
        self, request: pb.Speak, message: str, options: Any
    ) -> tuple[str | None, bytes | None]:
        """Like `async_speak`, once all of the audio is there."""
        extension, audio = await self.async_speak(request, message, options)
        data = b"".join([each async for each in audio])
        return extension, data if extension else None

    async def _counted(self, audio: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
        async with aclosing(audio):
            async for chunk in audio:
                # Main keeps each chunk as an object of its own.
                self._budget.spend(len(chunk) + 64)
                yield chunk


def describe_tts(
    engine: DescribedTts, traits: traits_pb2.Tts, values: ValueCodec
) -> None:
    """Give an entity or a provider a child's traits, or raise."""
    require_languages(traits.languages)
    options = values.decode_dict(traits.default_options)
    engine.default_options = checked_options(options) or None
    engine.traits = traits


class _EngineProxy(VoiceProxy):
    async def _async_bridge(self) -> EngineBridge:
        if self.must_wait:
            await self.async_wait_for_process()
        return self.peer.feature(EngineBridge)


class TtsProxy(DescribedTts, BoundedEngine, _EngineProxy):
    """The part of a proxy that speaks."""

    @property
    def name(self) -> Any:
        """Return the name, without which Home Assistant does not use an engine."""
        if row := self.registry_entry:
            return row.original_name
        return self.traits.name or self.attributes.value.get(ATTR_FRIENDLY_NAME)

    @callback
    def async_describe(self, traits: traits_pb2.Tts) -> None:
        """Take new traits."""
        open_conversion(self.hosted.hass)
        describe_tts(self, traits, self.peer.values)
        async_dispatcher_send(self.hass, SIGNAL_ENGINES)

    async def async_get_tts_audio(
        self, message: str, language: str, options: dict[str, Any]
    ) -> tuple[str | None, bytes | None]:
        """Return a whole message as audio."""
        bridge = await self._async_bridge()
        request = pb.Speak(handle=self.handle, language=language)
        return await bridge.async_speak_whole(request, message, options)

    async def async_stream_tts_audio(self, request: Any) -> Any:
        """Return the audio as it comes, for text that may still be coming too."""
        bridge = await self._async_bridge()
        extension, audio = await bridge.async_speak(
            pb.Speak(handle=self.handle, language=request.language),
            request.message_gen,
            request.options,
        )
        if extension is None:
            raise HomeAssistantError(f"No audio from {self.entity_id}")
        return _component("tts").TTSAudioResponse(extension, audio)


class SttProxy(DescribedStt, _EngineProxy):
    """The part of a proxy that transcribes."""

    @callback
    def async_describe(self, traits: traits_pb2.Stt) -> None:
        """Take new traits."""
        require_languages(traits.languages)
        self.traits = traits
        async_dispatcher_send(self.hass, SIGNAL_ENGINES)

    @callback
    def check_metadata(self, metadata: Any) -> bool:
        """Return whether it takes such audio. One with its own rule decides later."""
        if "check_metadata" in self.overrides:
            return True
        return bool(_component("stt").SpeechToTextEntity.check_metadata(self, metadata))

    async def async_process_audio_stream(
        self, metadata: Any, stream: AsyncIterable[bytes]
    ) -> Any:
        """Return what was said."""
        bridge, stt = await self._async_bridge(), _component("stt")
        request = pb.Transcribe(handle=self.handle)
        request.metadata = bridge.values.encode(metadata)
        with offered(bridge.streams, stream) as request.source:
            heard = await bridge.peer.call(request, pb.Transcript)
        states = stt.SpeechResultState
        return stt.SpeechResult(
            heard.text[:MAX_TEXT_CHARS] if heard.HasField("text") else None,
            states.SUCCESS if heard.is_success else states.ERROR,
        )


class WakeWordProxy(_EngineProxy):
    """The part of a proxy that listens for wake words."""

    async def get_supported_wake_words(self) -> list[Any]:
        """Return the wake words that it knows."""
        bridge = await self._async_bridge()
        request = pb.ListWakeWords(handle=self.handle)
        answer = await bridge.peer.call(request, pb.WakeWords)
        require_size("A list of wake words", answer.ByteSize(), MAX_TRAITS_BYTES)
        return [
            _component("wake_word").WakeWord(
                each.id, each.name, each.phrase if each.HasField("phrase") else None
            )
            for each in answer.wake_words
        ]

    async def _async_process_audio_stream(
        self, stream: AsyncIterable[tuple[bytes, int]], wake_word_id: str | None
    ) -> Any:
        bridge = await self._async_bridge()
        request = pb.Detect(handle=self.handle, wake_word_id=wake_word_id)
        with offered(bridge.streams, _timed(stream)) as request.source:
            found = await bridge.peer.call(request, pb.Detection)
        if not found.HasField("wake_word_id"):
            return None
        require_size("A detection", found.ByteSize(), MAX_TRAITS_BYTES)
        return _component("wake_word").DetectionResult(
            found.wake_word_id[:MAX_TEXT_CHARS],
            found.phrase[:MAX_TEXT_CHARS],
            found.timestamp if found.HasField("timestamp") else None,
            [(each.audio, each.timestamp) for each in found.queued] or None,
        )

    async_process_audio_stream = _async_process_audio_stream


async def _timed(stream: AsyncIterable[tuple[bytes, int]]) -> AsyncGenerator[bytes]:
    """Yield messages that each fit in one chunk."""
    size = CHUNK_BYTES // 2
    async for audio, timestamp in stream:
        for start in range(0, len(audio), size):
            part = bytes(audio[start : start + size])
            yield pb.TimedAudio(audio=part, timestamp=timestamp).SerializeToString()


def _component(domain: str) -> Any:
    return import_module(f"homeassistant.components.{domain}")
