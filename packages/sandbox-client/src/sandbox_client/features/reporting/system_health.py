"""Answers main's requests for system health."""

import asyncio
from importlib import import_module
from typing import Any

from sandbox_protocol.messages.channel_pb2 import Value
from sandbox_protocol.messages.reporting import system_health_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner

_COMPONENT = "homeassistant.components.system_health"


class HealthRunner(Feature):
    """Calls the integrations' `system_health` platforms."""

    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Take main's requests."""
        self._registrations: dict[str, Any] = {}
        self._pending: dict[tuple[str, str], asyncio.Future[Any]] = {}
        self.channel.on_call(pb.GetHealth, self._async_get)
        self.channel.on_call(pb.AwaitHealth, self._async_await)

    async def _async_registration(self, domain: str) -> Any:
        if domain not in self._registrations:
            hass = self.hass
            component = await hass.async_add_import_executor_job(
                import_module, _COMPONENT
            )
            platform = await self.integrations.async_platform(domain, "system_health")
            registration = component.SystemHealthRegistration(hass, domain)
            platform.async_register(hass, registration)
            self._registrations[domain] = registration
        return self._registrations[domain]

    async def _async_get(self, request: pb.GetHealth) -> pb.Health:
        registration = await self._async_registration(request.domain)
        info = dict(await registration.info_callback(self.hass))
        reply = pb.Health(manage_url=registration.manage_url)
        for key, value in info.items():
            if asyncio.iscoroutine(value) or isinstance(value, asyncio.Task):
                self._pending[request.domain, key] = asyncio.ensure_future(value)
                reply.pending.append(key)
                info[key] = None
        reply.info = self.values.encode(info, lenient=True)
        return reply

    async def _async_await(self, request: pb.AwaitHealth) -> Value:
        # Two users may wait for the same value, and one may give up.
        value = await asyncio.shield(self._pending[request.domain, request.key])
        return Value(value=self.values.encode(value, lenient=True))
