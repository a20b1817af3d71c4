"""The `analytics` platform of a sandboxed integration.

If the child cannot be asked, Home Assistant leaves the whole integration out.
"""

from typing import TYPE_CHECKING, Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers.importlib import async_import_module

from sandbox_protocol.messages import analytics_pb2 as pb

if TYPE_CHECKING:
    from homeassistant.components.analytics import AnalyticsInput

    from ..stand_in import StandIn


def analytics_members(stand_in: StandIn) -> dict[str, Any]:
    """Return the functions of the platform."""

    async def async_modify_analytics(hass: HomeAssistant, given: AnalyticsInput) -> Any:
        analytics = await async_import_module(
            hass, "homeassistant.components.analytics"
        )
        bridge = await stand_in.async_serving_bridge()
        request = pb.ModifyAnalytics(
            domain=stand_in.domain,
            device_ids=given.device_ids,
            entity_ids=given.entity_ids,
        )
        omitted = await bridge.call(request, pb.Omissions)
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
