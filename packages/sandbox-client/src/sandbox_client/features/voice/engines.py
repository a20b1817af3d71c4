"""Runs text-to-speech, speech-to-text and wake word engines for main."""

from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack
from typing import Any

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.voice import engines_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import well_formed
from sandbox_protocol.voice.describing import tts_traits
from sandbox_protocol.voice.relays import decoded, received

from ...ha.voice.speech import open_providers
from ..base import Feature
from .traits import TraitMirror


class EngineRunner(Feature):
    """The child's half of engines."""

    traits = needs(TraitMirror)

    def register(self) -> None:
        """Answer main."""
        self._providers: dict[str, Any] = {}
        open_providers(self.hass, self._on_provider)
        self.channel.on_call(pb.Speak, self._async_speak)
        self.channel.on_call(pb.Transcribe, self._async_transcribe)
        self.channel.on_call(pb.ListWakeWords, self._async_list_wake_words)
        self.channel.on_call(pb.Detect, self._async_detect)

    def _on_provider(
        self, integration: str, provider: Any, is_discovered: bool
    ) -> None:
        self._providers[integration] = provider
        offer = pb.OfferProvider(
            integration=integration,
            traits=tts_traits(provider, self.values),
            is_discovered=is_discovered,
        )
        self.hass.async_create_task(self.channel.call(offer))

    async def _async_speak(self, request: pb.Speak) -> None:
        if not request.HasField("provider"):
            engine = self.traits.entity(request.handle)
        elif (engine := self._providers.get(request.provider)) is None:
            raise HomeAssistantError(f"Provider {request.provider} not found")
        options = self.values.decode(request.options)
        if request.HasField("source"):
            await self._async_stream(engine, request, options)
            return
        extension, audio = await engine.async_internal_get_tts_audio(
            request.message, request.language, options
        )
        if extension and audio is not None:
            await self.streams.async_write(request.sink, extension.encode())
            await self.streams.async_write(request.sink, audio)

    async def _async_stream(self, engine: Any, request: pb.Speak, options: Any) -> None:
        texts = decoded(received(self.streams, request.source))
        tts = self.traits.entities.packages["tts"]
        response = await engine.internal_async_stream_tts_audio(
            tts.TTSAudioRequest(request.language, options, texts)
        )
        async with AsyncExitStack() as stack:
            if close := getattr(response.data_gen, "aclose", None):
                stack.push_async_callback(close)
            await self.streams.async_write(request.sink, response.extension.encode())
            async for chunk in response.data_gen:
                await self.streams.async_write(request.sink, chunk)

    async def _async_transcribe(self, request: pb.Transcribe) -> pb.Transcript:
        engine = self.traits.entity(request.handle)
        if not engine.check_metadata(metadata := self.values.decode(request.metadata)):
            return pb.Transcript()
        heard = await engine.internal_async_process_audio_stream(
            metadata, received(self.streams, request.source)
        )
        success = self.traits.entities.packages["stt"].SpeechResultState.SUCCESS
        return pb.Transcript(
            text=heard.text and well_formed(heard.text),
            is_success=heard.result == success,
        )

    async def _async_list_wake_words(self, request: pb.ListWakeWords) -> pb.WakeWords:
        known = await self.traits.entity(request.handle).get_supported_wake_words()
        return pb.WakeWords(
            wake_words=[
                pb.WakeWords.WakeWord(id=each.id, name=each.name, phrase=each.phrase)
                for each in known
            ]
        )

    async def _async_detect(self, request: pb.Detect) -> pb.Detection:
        found = await self.traits.entity(request.handle).async_process_audio_stream(
            self._timed(request.source),
            request.wake_word_id if request.HasField("wake_word_id") else None,
        )
        if found is None:
            return pb.Detection()
        return pb.Detection(
            wake_word_id=found.wake_word_id,
            phrase=found.wake_word_phrase,
            timestamp=None if found.timestamp is None else int(found.timestamp),
            queued=[
                pb.TimedAudio(audio=bytes(audio), timestamp=int(timestamp))
                for audio, timestamp in found.queued_audio or ()
            ],
        )

    async def _timed(self, source: int) -> AsyncGenerator[tuple[bytes, int]]:
        async for chunk in received(self.streams, source):
            timed = pb.TimedAudio.FromString(chunk)
            yield timed.audio, timed.timestamp
