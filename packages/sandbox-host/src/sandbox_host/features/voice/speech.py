"""Lets a child have text spoken by main's `tts`, and read the result.

An engine may cost money, and sends the text wherever it likes. So one that is not the
child's takes the grant that its action would, or that of Assist, unless main's own call
named the speech. A token needs none, since whoever knows it can fetch its URL.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from importlib import import_module
import logging
import re
from typing import Any

from google.protobuf.message import Message
from homeassistant.const import EVENT_COMPONENT_LOADED, EVENT_SERVICE_REGISTERED
from homeassistant.core import Event, callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.debounce import Debouncer
from homeassistant.helpers.dispatcher import async_dispatcher_connect
from homeassistant.helpers.event import (
    async_track_state_added_domain,
    async_track_state_removed_domain,
)
from lru import LRU

from sandbox_protocol import ProtocolError
from sandbox_protocol.limits import MAX_TEXT_CHARS
from sandbox_protocol.messages.voice import speech_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Facility, Kind
from sandbox_protocol.text import one_line
from sandbox_protocol.voice.describing import stt_traits, tts_traits
from sandbox_protocol.voice.relays import decoded, received

from ...ha.components.voice import async_rename_result, engines_of, speech_manager
from ...model.limits import MAX_SHOWN_ENGINES_BYTES, MAX_SPEECH_RESULTS
from ..base import Feature, require_size
from ..lifecycle.payloads import PayloadReceiver
from .audio_formats import checked_options
from .budget import Budget
from .engines import SIGNAL_ENGINES

_LOGGER = logging.getLogger(__name__)

_DOMAINS = ("stt", "tts")
_TOKEN = re.compile(r"[\w-]{22}\.\w{1,10}", re.ASCII)


class SpeechLender(Feature):
    """Main's half of the child's `tts` and `stt` helpers."""

    _payloads = needs(PayloadReceiver)

    def register(self) -> None:
        """Take the child's requests."""
        self._streams = self._payloads.streams
        self._told: pb.Engines | None = None
        self._results: LRU[str, Any] = LRU(MAX_SPEECH_RESULTS)
        self._budget = Budget(MAX_SPEECH_RESULTS, "requests for speech")
        self.peer.on_call(pb.WatchEngines, self._async_watch)
        self.peer.on_call(pb.CreateResult, self._async_create)
        self.peer.on_call(pb.SetText, self._async_set_text)
        self.peer.on_push(pb.DeleteResult, self._on_delete)
        self.peer.on_call(pb.ReadSpeech, self._async_read)

    async def _async_watch(self, _: pb.WatchEngines) -> pb.Engines:
        if self._told is None:
            hass, on_change = self.hass, self._on_change
            # Another child can describe its engines as often as it likes.
            soon = Debouncer(
                hass, _LOGGER, cooldown=1, immediate=True, function=on_change
            )
            self.subscriptions += (
                soon.async_shutdown,
                async_track_state_added_domain(hass, _DOMAINS, on_change),
                async_track_state_removed_domain(hass, _DOMAINS, on_change),
                async_dispatcher_connect(
                    hass, SIGNAL_ENGINES, soon.async_schedule_call
                ),
            )
            # A provider of the older kind shows by its action or its component.
            self.listen(EVENT_SERVICE_REGISTERED, self._on_event)
            self.listen(EVENT_COMPONENT_LOADED, self._on_event)
            self._told = self._engines()
        return self._told

    def _on_event(self, event: Event[Any]) -> None:
        if event.data.get("domain", event.data.get("component")) in _DOMAINS:
            self._on_change()

    @callback
    def _on_change(self, *_: object) -> None:
        if (engines := self._engines()) != self._told:
            self._told = engines
            self.peer.push(engines)

    def _engines(self) -> pb.Engines:
        engines, room = pb.Engines(), MAX_SHOWN_ENGINES_BYTES
        for domain in self.hass.config.components.intersection(_DOMAINS):
            package = import_module(f"homeassistant.components.{domain}")
            if default := package.async_default_engine(self.hass):
                setattr(engines, f"default_{domain}", default)
            for name, engine in engines_of(self.hass, domain).items():
                traits = None if self._is_own(name) else self._traits(domain, engine)
                if traits and traits.ByteSize() <= room:
                    room -= traits.ByteSize()
                    getattr(engines, domain)[name].CopyFrom(traits)
        return engines

    def _traits(self, domain: str, engine: Any) -> Message | None:
        # One engine that cannot answer must not keep a child from setting up.
        with suppress(Exception):
            if domain == "stt":
                return stt_traits(engine)
            traits = tts_traits(engine, self.values)
            # The format shows in a result's URL. The rest is the engine's business.
            defaults = (engine.default_options or {}).items()
            shown = {k: v for k, v in defaults if k == "preferred_format"}
            traits.default_options = self.values.encode(shown)
            return traits
        return None

    def _is_own(self, engine: str) -> bool:
        if "." in engine:
            return self.authority.owns_entity(engine)
        return self.authority.owns_namespace(engine)

    def _tts(self) -> Any:
        if "tts" not in self.hass.config.components:
            raise HomeAssistantError("Text-to-speech is not loaded")
        return import_module("homeassistant.components.tts")

    def _require_engine(self, integration: str, engine: str) -> None:
        """Raise unless the child may have an engine speak, and ask the user."""
        self._budget.spend(1)
        kind, value = (
            (Kind.CONTROL, engine)
            if "." in engine
            else (Kind.ACTIONS, f"tts.{engine}_say")
        )
        allows = self.authority.allows
        if not (
            self._is_own(engine)
            or allows(kind, value)
            or allows(Kind.USE, Facility.ASSIST)
        ):
            self.authority.ask(integration, kind, value)
            raise HomeAssistantError(
                f"{integration} has no permission to use {one_line(engine, 100)}"
            )

    def require_speech(self, integration: str, media_id: str) -> None:
        """Raise unless the child may have what a media id of `tts` stands for."""
        require_size("A message", len(media_id), 4 * MAX_TEXT_CHARS)
        parsed = self._tts().parse_media_source_id(media_id)
        if options := parsed.get("options"):
            checked_options(dict(options["options"] or {}))
            self._require_engine(integration, options["engine"])

    async def _async_create(self, request: pb.CreateResult) -> None:
        self._tts()
        require_size("A request for speech", request.ByteSize(), MAX_TEXT_CHARS)
        options = checked_options(self.values.decode_dict(request.options))
        self._require_engine(request.integration, request.engine)
        manager, token = speech_manager(self.hass), request.token
        if not _TOKEN.fullmatch(token) or manager.async_get_result_stream(token):
            raise ProtocolError("The token of a result is new, and of the usual form")
        result = manager.async_create_result_stream(
            request.engine,
            request.use_file_cache if request.HasField("use_file_cache") else None,
            request.language or None,
            options,
        )
        async_rename_result(self.hass, result, token)
        self._results[token] = result

    async def _async_set_text(self, request: pb.SetText) -> None:
        if (result := self._results.get(request.token)) is None:
            raise HomeAssistantError("Stream not found")
        if not request.HasField("source"):
            require_size("A message", len(request.message), MAX_TEXT_CHARS)
            result.async_set_message(request.message)
            return
        result.async_set_message_stream(self._texts(request.source))
        # The child keeps its source open for as long as this call lasts.
        async for _ in result.async_stream_result():
            pass

    async def _texts(self, source: int) -> AsyncGenerator[str]:
        size = 0
        async for text in decoded(received(self._streams, source)):
            require_size("A message", size := size + len(text), MAX_TEXT_CHARS)
            yield text

    def _on_delete(self, message: pb.DeleteResult) -> None:
        if result := self._results.pop(message.token, None):
            result.delete()

    async def _async_read(self, request: pb.ReadSpeech) -> None:
        tts, write, sink = self._tts(), self._streams.async_write, request.sink
        if request.HasField("media_id"):
            media = self.peer.optional_feature("MediaLender")
            if not (media and media.is_lent(request.media_id)):
                self.require_speech(request.integration, request.media_id)
            speech = await tts.async_get_media_source_audio(self.hass, request.media_id)
            await write(sink, speech[0].encode())
            await write(sink, speech[1])
            return
        if (result := tts.async_get_stream(self.hass, request.token)) is None:
            raise HomeAssistantError("Stream not found")
        await write(sink, result.extension.encode())
        async with aclosing(result.async_stream_result()) as audio:
            async for chunk in audio:
                await write(sink, chunk)
