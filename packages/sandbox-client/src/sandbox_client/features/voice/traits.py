"""Describes engines and satellites to main, which answers for them without waiting."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from homeassistant.core import callback
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity_registry import EVENT_ENTITY_REGISTRY_UPDATED
from homeassistant.helpers.event import async_track_time_interval

from sandbox_protocol.messages.voice import traits_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.voice.describing import satellite_traits, stt_traits, tts_traits

from ...ha.voice.assist import before_writes
from ..base import Feature
from ..entities.entities import EntityBridge
from ..lifecycle.core import context_from
from ..reporting.refusals import RefusalReporter

# Voices and wake words can change without a state, and nothing announces that.
_LOOK_AGAIN = timedelta(seconds=15)


class TraitMirror(Feature):
    """The child's half of traits."""

    entities = needs(EntityBridge)
    refusals = needs(RefusalReporter)

    def register(self) -> None:
        """Wait for such entities."""
        self._told: dict[int, pb.Described | None] = {}
        self._describers: dict[str, Callable[[Any], dict[str, Any]]] = {
            "assist_satellite": lambda e: {
                "satellite": satellite_traits(e, self.values)
            },
            "stt": lambda e: {"stt": stt_traits(e)},
            "tts": lambda e: {"tts": tts_traits(e, self.values)},
        }
        self.entities.followers |= dict.fromkeys(self._describers, self._follow)
        self.channel.on_call(pb.Refresh, self._async_refresh)
        self.channel.on_push(pb.SetContext, self._on_context)

    def entity(self, handle: int) -> Any:
        """Return the entity that main means, or raise."""
        if (entity := self.entities.get(handle)) is None:
            raise HomeAssistantError("The entity has been removed")
        return entity

    def handle_of(self, entity: object) -> int:
        """Return the number by which main knows an engine or a satellite, or raise."""
        for handle in self._told:
            if self.entities.get(handle) is entity:
                return handle
        raise HomeAssistantError("The entity has been removed")

    @callback
    def send(self, handle: int, *_: object) -> None:
        """Describe an entity, if it has changed."""
        if handle not in self._told or (entity := self.entities.get(handle)) is None:
            return
        platform = entity.platform
        try:
            traits = self._describers[platform.domain](entity)
        except Exception as err:  # noqa: BLE001
            # Some can answer only while they are available.
            if entity.available:
                what = f"The description of {entity.entity_id}"
                self.refusals.report(platform.platform_name, what, err)
            return
        if (message := pb.Described(handle=handle, **traits)) != self._told[handle]:
            self._told[handle] = message
            self.channel.push(message)

    def _follow(self, handle: int, entity: Any) -> None:
        hass, send = self.hass, partial(self.send, handle)
        self._told[handle] = None
        before_writes(entity, send)
        entity.async_on_remove(partial(self._told.pop, handle, None))
        entity.async_on_remove(
            async_track_time_interval(hass, send, _LOOK_AGAIN, cancel_on_shutdown=True)
        )
        if entity.platform.domain == "assist_satellite":
            # It names its select entities, which may come later or be renamed.
            entity.async_on_remove(
                hass.bus.async_listen(EVENT_ENTITY_REGISTRY_UPDATED, send)
            )

    async def _async_refresh(self, request: pb.Refresh) -> None:
        self.send(request.handle)
        if self.entities.get(request.handle):
            self.entities.writer_of(request.handle).write_properties()

    def _on_context(self, message: pb.SetContext) -> None:
        if entity := self.entities.get(message.handle):
            entity.async_set_context(context_from(message.context))
