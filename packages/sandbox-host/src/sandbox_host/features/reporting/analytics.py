"""The `analytics` platform of a sandboxed integration.

If the child cannot be asked, Home Assistant leaves the whole integration out.
"""

from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.messages.reporting import analytics_pb2 as pb

from ..hosted import HostedIntegration

if TYPE_CHECKING:
    from homeassistant.components.analytics import AnalyticsInput


def analytics_members(hosted: HostedIntegration) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_modify_analytics(hass: HomeAssistant, given: AnalyticsInput) -> Any:
        analytics = await async_import_module(
            hass, "homeassistant.components.analytics"
        )
        peer = await hosted.async_serving_peer()
        request = pb.ModifyAnalytics(
            domain=hosted.domain,
            device_ids=given.device_ids,
            entity_ids=given.entity_ids,
        )
        omitted = await peer.call(request, pb.Omissions)
        return analytics.AnalyticsModifications(
            remove=omitted.everything,
            devices=dict.fromkeys(
                omitted.device_ids, analytics.DeviceAnalyticsModifications(remove=True)
            ),
            entities=dict.fromkeys(
                omitted.entity_ids, analytics.EntityAnalyticsModifications(remove=True)
            ),
        )

    return {"async_modify_analytics": async_modify_analytics}
