"""The options flow: a menu, and one module for each thing that it leads to."""

from typing import Any

from homeassistant.config_entries import ConfigFlowResult

from ..const import DOMAIN
from .grants import GrantSteps
from .limits import LimitSteps
from .placement import PlacementSteps


class SandboxOptionsFlow(PlacementSteps, GrantSteps, LimitSteps):
    """Changes Sandbox's own records. The entry's options stay empty."""

    async def async_step_init(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Show the menu."""
        if DOMAIN not in self.hass.config.components:
            return self.async_abort(reason="not_running")
        return self.async_show_menu(
            step_id="init",
            menu_options=["integrations", "grants", "limits", "defaults"],
        )
