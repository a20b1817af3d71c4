"""Lets main use the child's infrared and radio emitters and receivers."""

from functools import partial
from typing import Any

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.messages.connectivity import signals_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.signals import SIGNAL_DOMAINS, SignalDomain

from ..base import Feature
from ..entities.entities import EntityBridge
from ..lifecycle.core import context_from


class SignalMirror(Feature):
    """Subscribes to every receiver. Each signal is a state anyway."""

    entities = needs(EntityBridge)

    def register(self) -> None:
        """Wait for receivers, and take main's commands."""
        for domain, row in SIGNAL_DOMAINS.items():
            self.entities.followers[domain] = partial(self._follow, row)
        self.channel.on_call(pb.Emit, self._async_emit)

    def _follow(self, row: SignalDomain, handle: int, entity: Any) -> None:
        def send(received: object) -> None:
            signal = row.from_received(received)
            self.channel.push(pb.Received(handle=handle, signal=signal))

        if isinstance(entity, row.member(row.receiver) or ()):
            entity.async_on_remove(entity.async_subscribe_received_signal(send))

    async def _async_emit(self, request: pb.Emit) -> None:
        entity: Any = self.entities.get(request.handle)
        if entity is None:
            raise HomeAssistantError("The entity has been removed")
        command = SIGNAL_DOMAINS[entity.platform.domain].to_command(request.signal)
        if request.HasField("context"):
            entity.async_set_context(context_from(request.context))
        if request.is_recorded:
            await entity.async_send_command_internal(command)
        else:
            await entity.async_send_command(command)
