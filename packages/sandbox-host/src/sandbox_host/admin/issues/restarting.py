"""Repair issues that ask for a restart of Home Assistant, and their fix flow."""

from typing import Any, Final

from homeassistant.components.repairs import ConfirmRepairFlow
from homeassistant.core import DOMAIN as HOMEASSISTANT_DOMAIN, HomeAssistant, callback
from homeassistant.exceptions import HomeAssistantError

from ...model.issues import async_raise_issue
from ...util.markdown import code

FIRST_START: Final = "restart_required"
NEW_PLACEMENT: Final = "restart_for_groups"


@callback
def async_ask_for_restart(hass: HomeAssistant, key: str) -> None:
    """Raise an issue that lasts until the next start."""
    async_raise_issue(hass, key, is_fixable=True)


class RestartFlow(ConfirmRepairFlow):
    """Restarts Home Assistant, unless its configuration would keep it down."""

    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        """Ask, and then restart."""
        if user_input is not None:
            try:
                await self.async_restart()
            except (HomeAssistantError, OSError) as err:
                return self.async_abort(
                    reason="cannot_restart",
                    description_placeholders={"cause": code(str(err))},
                )
        return await super().async_step_confirm(user_input)

    async def async_restart(self) -> None:
        """Begin the restart."""
        await self.hass.services.async_call(
            HOMEASSISTANT_DOMAIN, "restart", blocking=True
        )
