"""The fix flow in which an admin lets an integration into the frontend."""

from typing import Any

from homeassistant.components.repairs import ConfirmRepairFlow, RepairsFlow
from homeassistant.core import HomeAssistant

from .consent import DATA_CONSENT


class _ConsentFlow(ConfirmRepairFlow):
    def __init__(self, domain: str) -> None:
        self._domain = domain

    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            self.hass.data[DATA_CONSENT].async_set(self._domain, True)
        return await super().async_step_confirm(user_input)


async def async_create_fix_flow(
    hass: HomeAssistant, issue_id: str, data: dict[str, Any]
) -> RepairsFlow:
    """Return the flow for the one kind of issue that has a fix."""
    return _ConsentFlow(data["integration"])
