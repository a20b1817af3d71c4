"""Describes the integrations' events for main's logbook."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from homeassistant.core import Event, callback

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.reporting import logbook_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner

type _Describer = Callable[[Any], dict[str, Any]]


class LogbookRunner(Feature):
    """Calls the integrations' `logbook` platforms."""

    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Take main's requests."""
        self._describers: dict[str, dict[str, _Describer]] = {}
        self.channel.on_call(pb.ListDescribed, self._async_list)
        self.channel.on_call(pb.DescribeEvent, self._async_describe)

    async def _async_describers(self, domain: str) -> dict[str, _Describer]:
        if domain in self._describers:
            return self._describers[domain]
        platform = await self.integrations.async_platform(domain, "logbook")

        def add(_: str, event_type: str, describer: _Describer) -> None:
            self._describers[domain][str(event_type)] = describer
            self.hass.bus.async_listen(event_type, partial(self._on_event, domain))

        if domain not in self._describers:
            self._describers[domain] = {}
            platform.async_describe_events(self.hass, add)
        return self._describers[domain]

    async def _async_list(self, request: pb.ListDescribed) -> Value:
        return self.answer(list(await self._async_describers(request.domain)))

    async def _async_describe(self, request: pb.DescribeEvent) -> pb.Description:
        await self._async_describers(request.domain)
        return self._describe(request)

    @callback
    def _on_event(self, domain: str, event: Event[Any]) -> None:
        request = pb.DescribeEvent(
            domain=domain,
            event_type=str(event.event_type),
            data=self.values.encode(event.data, lenient=True),
            context_id=event.context.id,
        )
        self.channel.push(self._describe(request))

    def _describe(self, request: pb.DescribeEvent) -> pb.Description:
        event = SimpleNamespace(
            event_type=request.event_type,
            data=self.values.decode(request.data),
            context_id=request.context_id,
        )
        entry = self._describers[request.domain][request.event_type](event)
        return pb.Description(
            event=request, entry=self.values.encode(entry, lenient=True)
        )
