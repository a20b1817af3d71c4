"""The repairs platform. It keeps to the rules of `fallback`, for the way out."""

from typing import TYPE_CHECKING, Any

from .placement.fallback.holding import ISSUE_ID as HELD_BACK
from .placement.fallback.way_out import WayOutFlow

if TYPE_CHECKING:
    from homeassistant.components.repairs import RepairsFlow
    from homeassistant.core import HomeAssistant


async def async_create_fix_flow(
    hass: HomeAssistant, issue_id: str, data: dict[str, Any]
) -> RepairsFlow:
    """Return the flow for an issue that has a fix."""
    if issue_id == HELD_BACK:
        return WayOutFlow()
    from .admin.issues.fix_flows import flow_for  # noqa: PLC0415

    return flow_for(issue_id, data)
