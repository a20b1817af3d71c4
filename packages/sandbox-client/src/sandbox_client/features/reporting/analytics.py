"""Tells main what an integration keeps out of analytics."""

from collections.abc import Mapping
from typing import Any

from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.messages.reporting import analytics_pb2 as pb
from sandbox_protocol.ordering import needs

from ..base import Feature
from ..lifecycle.integrations import IntegrationRunner


class AnalyticsRunner(Feature):
    """Calls the integrations' `analytics` platforms."""

    integrations = needs(IntegrationRunner)

    def register(self) -> None:
        """Take main's requests."""
        self.channel.on_call(pb.ModifyAnalytics, self._async_modify)

    async def _async_modify(self, request: pb.ModifyAnalytics) -> pb.Omissions:
        platform = await self.integrations.async_platform(request.domain, "analytics")
        analytics = await async_import_module(
            self.hass, "homeassistant.components.analytics"
        )
        given = analytics.AnalyticsInput([*request.device_ids], [*request.entity_ids])
        changes = await platform.async_modify_analytics(self.hass, given)
        return pb.Omissions(
            everything=changes.remove,
            device_ids=_removed(changes.devices),
            entity_ids=_removed(changes.entities),
        )


def _removed(changes: Mapping[str, Any] | None) -> list[str]:
    return [key for key, change in (changes or {}).items() if change.remove]
