"""The proxy of a voice satellite.

Home Assistant's own base class runs on it. So main resolves announcements, asks
questions, keeps the conversation and chooses the state, and the real entity only plays
audio, supplies audio and hears the events.
"""

from collections.abc import AsyncIterable
from importlib import import_module
from inspect import signature
from typing import Any

from homeassistant.core import Context, callback

from sandbox_protocol.messages.voice import (
    pipeline_runs_pb2,
    satellites_pb2 as pb,
    traits_pb2,
)
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.grants import Kind

from ...ha.components.voice import SteeredSatellite
from ..base import Feature
from ..entities.proxy import ProxyIndex
from ..peer import Peer
from .audio_formats import checked_options
from .traits import VoiceProxy

_VOICE_SUPPORT = "voice_support"


def send_event(peer: Peer, event: Any, **listener: int) -> None:
    """Tell the child of a step of a run."""
    fields = peer.values.encode(vars(event), lenient=True)
    peer.push(pipeline_runs_pb2.Event(fields=fields, **listener))


def _helper_entity(field: str) -> property:
    """Return a property for an entity whose state main reads on the child's word."""

    def read(self: SatelliteProxy) -> str | None:
        entity_id: str = getattr(self.traits, field)
        may_read = self.peer.authority.may_use_entity
        return entity_id if entity_id and may_read(Kind.READ, entity_id) else None

    return property(read)


class SatelliteProxy(SteeredSatellite, VoiceProxy):
    """The part of a proxy that Assist talks to."""

    traits = traits_pb2.Satellite()
    tts_options: dict[str, Any] | None = None

    pipeline_entity_id = _helper_entity("pipeline_entity_id")
    timer_list_entity_id = _helper_entity("timer_list_entity_id")
    vad_sensitivity_entity_id = _helper_entity("vad_sensitivity_entity_id")

    @callback
    def async_describe(self, traits: traits_pb2.Satellite) -> None:
        """Take new traits."""
        options = self.peer.values.decode_dict(traits.tts_options)
        self.tts_options, self.traits = checked_options(options) or None, traits
        self.peer.feature(WakeWordVerifier).async_update()
        for name in self.overrides:
            self.hosted.gaps.async_add("offering", f"AssistSatelliteEntity.{name}")

    @callback
    def async_get_configuration(self) -> Any:
        """Return its wake words."""
        if not self.traits.HasField("configuration"):
            raise NotImplementedError
        package = import_module("homeassistant.components.assist_satellite")
        given = self.traits.configuration
        available = [
            package.AssistSatelliteWakeWord(
                each.id, each.wake_word, list(each.trained_languages)
            )
            for each in given.available
        ]
        return package.AssistSatelliteConfiguration(
            available, list(given.active), given.max_active
        )

    async def async_set_configuration(self, config: Any) -> None:
        """Choose its wake words."""
        await self.async_forward("async_set_configuration", (config,), {})
        await self.async_refresh()

    async def async_run(
        self, audio: AsyncIterable[bytes], context: Context, arguments: dict[str, Any]
    ) -> None:
        """Run a pipeline for the real entity."""
        accept = getattr(self, "async_accept_pipeline_from_satellite")  # noqa: B009
        # Until 2026.10, a run has the entity's context.
        if "context" in signature(accept).parameters:
            arguments = arguments | {"context": context}
        else:
            self.async_set_context(context)
        self.async_note_action()
        await accept(audio, **arguments)

    @callback
    def async_orphan(self) -> None:
        """Stop waiting for an answer, or the satellite would stay busy."""
        super().async_orphan()
        self.async_end_question()

    def on_pipeline_event(self, event: Any) -> None:
        """Pass a step of a run on."""
        if not self.is_orphan:
            send_event(self.peer, event, handle=self.handle)

    def async_steer(self, state: str) -> None:
        """Have the real entity take a state."""
        if not self.is_orphan:
            self.peer.push(pb.SetState(handle=self.handle, state=state))


class WakeWordVerifier(Feature):
    """Tells the child for which wake words Voice support wants to hear the audio."""

    _proxies = needs(ProxyIndex)

    def register(self) -> None:
        """Wait for a satellite."""
        self._told: set[str] = set()

    @callback
    def async_update(self) -> None:
        """Send them, if they have changed."""
        if _VOICE_SUPPORT not in self.hass.config.components:
            return
        support = import_module(f"homeassistant.components.{_VOICE_SUPPORT}")
        if not self.subscriptions:
            self.subscriptions.append(
                support.async_on_wake_words_changed(self.hass, self.async_update)
            )
        configurations = [
            each.traits.configuration
            for each in self._proxies.by_handle.values()
            if isinstance(each, SatelliteProxy)
        ]
        verified = {
            word
            for each in configurations
            for word in (*each.active, *(known.wake_word for known in each.available))
            if support.async_verifies_wake_word(self.hass, word)
        }
        if verified != self._told:
            self._told = verified
            self.peer.push(pb.Verified(wake_words=verified))
