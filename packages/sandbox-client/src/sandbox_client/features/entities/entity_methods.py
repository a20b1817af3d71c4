"""Runs the methods that main's own code calls on a proxy."""

from inspect import isawaitable
from types import CoroutineType
from typing import Any

from homeassistant.core import Context
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.entity import Entity

from sandbox_protocol.messages.entities import entities_pb2 as pb
from sandbox_protocol.messages.lifecycle.payloads_pb2 import Payload
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.entities import HASS_METHODS, QUERY_METHODS

from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.payloads import PayloadSender
from .entities import EntityBridge

_NO_ANSWER = Payload()


class MethodRunner(Feature):
    """Calls the real entity, and sends its properties ahead of the answer."""

    entities = needs(EntityBridge)
    payloads = needs(PayloadSender)

    def register(self) -> None:
        """Answer main."""
        self.channel.on_call(pb.CallEntity, self._async_on_call)

    async def _async_on_call(self, request: pb.CallEntity) -> Payload:
        if (entity := self.entities.get(request.handle)) is None:
            raise HomeAssistantError("The entity has been removed")
        writer = self.entities.writer_of(request.handle)
        try:
            result = request.method and await self._async_call(entity, request)
        finally:
            writer.write_properties()
        if request.method not in QUERY_METHODS:
            return _NO_ANSWER
        return await self.payloads.async_answer(request.sink, result)

    async def _async_call(self, entity: Entity, request: pb.CallEntity) -> Any:
        args, kwargs = self.values.decode(request.arguments)
        if request.method in HASS_METHODS:
            args = [self.hass, *args]
        context = context_from(request.context) if request.HasField("context") else None
        call = _async_run(entity, request.method, args, kwargs, context)
        if not request.is_action:
            return await call
        result = await entity.async_request_call(call)
        if entity.should_poll:
            if context:
                entity.async_set_context(context)
            await entity.async_update_ha_state(force_refresh=True)
        return result


async def _async_run(
    entity: Entity,
    method: str,
    args: list[Any],
    kwargs: dict[str, Any],
    context: Context | None,
) -> Any:
    if context:
        entity.async_set_context(context)
    result = getattr(entity, method)(*args, **kwargs)
    return (
        await result if type(result) is CoroutineType or isawaitable(result) else result
    )
