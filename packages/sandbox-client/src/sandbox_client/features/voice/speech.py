"""The child's `tts` and `stt` helpers, whose engines and results are main's.

Nothing here imports either component before an integration has.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import cache, partial
from importlib import import_module
import mimetypes
from typing import Any, NoReturn

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.voice import speech_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.text import well_formed
from sandbox_protocol.voice.described import DescribedStt, DescribedTts
from sandbox_protocol.voice.relays import drawn, encoded, offered

from ...ha.voice import speech as seam
from ...ha.voice.set_ups import around_set_up
from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner
from ..reporting.gaps import GapReporter
from .undeclared import set_up_when_imported

_DOMAINS = ("stt", "tts")


class SpeechBorrower(Feature):
    """Shows main's engines beside the child's, and has main make all speech."""

    gaps = needs(GapReporter)
    _after_integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Wait until one of the components is set up."""
        self._engines = pb.Engines()
        self._shown: dict[str, set[str]] = {}
        self.channel.on_push(pb.Engines, self._on_engines)
        seam.open_speech(self.hass, self)
        for domain in _DOMAINS:
            around_set_up(self.hass, domain, partial(self._async_setting_up, domain))
            set_up_when_imported(self.context, domain)

    @asynccontextmanager
    async def _async_setting_up(self, domain: str) -> AsyncIterator[None]:
        self._engines = await self.channel.call(pb.WatchEngines(), pb.Engines)
        yield
        if domain in self.hass.config.components:
            seam.find_providers_as_entities(self.hass, domain)
            self._shown[domain] = set()
            self._on_engines(self._engines)

    def _on_engines(self, engines: pb.Engines) -> None:
        self._engines = engines
        for domain, shown in self._shown.items():
            providers = seam.providers_of(self.hass, domain)
            while shown:
                providers.pop(shown.pop(), None)
            for name, traits in getattr(engines, domain).items():
                providers[name] = _engine_class(domain)(self, name, traits)
                shown.add(name)

    def default_engine(self, domain: str) -> str | None:
        """Return main's choice in `tts` or `stt`."""
        return getattr(self._engines, f"default_{domain}") or None

    def on_result(self, result: Any, request: Mapping[str, Any]) -> None:
        """Have main make the result stream that this one is to stand for."""
        result.__class__ = _result_class()
        result.borrower = self
        if traits := self._engines.tts.get(result.engine):
            result.supports_streaming_input = traits.streams_input
        creating = pb.CreateResult(
            integration=self.gaps.beneficiary(),
            token=result.token,
            engine=result.engine,
            language=result.language,
            options=self.values.encode(request.get("options") or {}),
            use_file_cache=request.get("use_file_cache"),
        )
        result.calls = (self.start(self.channel.call(creating)),)

    def result_of(self, manager: Any, token: str) -> Any:
        """Return a result stream of main's. Reading it fails if main has none such."""
        result = _result_class()(
            hass=self.hass,
            token=token,
            extension=token.rpartition(".")[2],
            content_type=mimetypes.guess_type(token)[0] or "audio/mpeg",
            engine="",
            use_file_cache=False,
            language="",
            options={},
            supports_streaming_input=False,
            _manager=manager,
        )
        result.borrower = self
        return result

    def start(self, call: Any) -> asyncio.Task[Any]:
        """Send a call now, for a caller that cannot wait."""
        return self.hass.async_create_background_task(call, "speech", eager_start=True)

    async def async_stream_text(self, token: str, texts: AsyncIterator[str]) -> None:
        """Give a result its text as that comes."""
        with offered(self.streams, encoded(texts)) as source:
            await self.channel.call(pb.SetText(token=token, source=source))

    def read(self, **speech: Any) -> AsyncGenerator[bytes]:
        """Return the name of the format, and then the audio."""
        request = partial(pb.ReadSpeech, integration=self.gaps.beneficiary(), **speech)
        return drawn(self.streams, lambda sink: self.channel.call(request(sink=sink)))

    async def async_audio(self, media_id: str) -> tuple[str, bytes]:
        """Return the format and the audio that a media id stands for."""
        name, *audio = [each async for each in self.read(media_id=media_id)]
        return name.decode(), b"".join(audio)

    def refuse(self, what: str) -> NoReturn:
        """Report a use that does not cross, and raise."""
        self.gaps.report("using", what, self.gaps.blame())
        raise HomeAssistantError(f"A sandbox cannot use {what}")


class _RemoteResult:
    """Comes before `ResultStream`, for one whose audio is made on main."""

    borrower: SpeechBorrower
    token: str
    calls: tuple[asyncio.Task[Any], ...] = ()
    """The one that has made it, if the child has, and the one that has set its text."""

    def _set_text(self, call: Any) -> None:
        if len(self.calls) == 1:
            self.calls += (self.borrower.start(call()),)

    def async_set_message(self, message: str) -> None:
        request = pb.SetText(token=self.token, message=well_formed(message))
        self._set_text(partial(self.borrower.channel.call, request))

    def async_set_message_stream(self, message_stream: AsyncIterator[str]) -> None:
        stream_text = self.borrower.async_stream_text
        self._set_text(partial(stream_text, self.token, message_stream))

    async def async_stream_result(self) -> AsyncGenerator[bytes]:
        if self.calls:
            await asyncio.shield(self.calls[0])
        async with aclosing(self.borrower.read(token=self.token)) as chunks:
            await anext(chunks)
            async for chunk in chunks:
                yield chunk

    def async_override_result(self, media_path: object) -> None:
        self.borrower.refuse("async_override_result")

    def async_set_audio_stream(self, pcm_format: object, audio_stream: object) -> None:
        self.borrower.refuse("async_set_audio_stream")

    def delete(self) -> None:
        self.borrower.channel.push(pb.DeleteResult(token=self.token))


@cache
def _result_class() -> type[Any]:
    base = import_module("homeassistant.components.tts").ResultStream
    return type(base.__name__, (_RemoteResult, base), {})


class _RemoteEngine:
    """Comes before a `Provider`, for an engine that runs elsewhere."""

    def __init__(self, borrower: SpeechBorrower, engine: str, traits: Any) -> None:
        self._borrower = borrower
        self.hass, self.entity_id, self.traits = borrower.hass, engine, traits
        self.name = getattr(traits, "name", "") or engine
        if options := getattr(traits, "default_options", None):
            self.default_options = borrower.values.decode(options)

    async def async_get_tts_audio(
        self, message: str, language: str, options: dict[str, Any]
    ) -> tuple[str, bytes]:
        tts = import_module("homeassistant.components.tts")
        return await self._borrower.async_audio(
            tts.generate_media_source_id(
                self.hass, message, self.entity_id, language, options
            )
        )

    async def async_process_audio_stream(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._borrower.refuse(self.entity_id)

    internal_async_process_audio_stream = async_process_audio_stream


@cache
def _engine_class(domain: str) -> type[Any]:
    base = import_module(f"homeassistant.components.{domain}").Provider
    described = DescribedTts if domain == "tts" else DescribedStt
    return type(base.__name__, (_RemoteEngine, described, base), {})
