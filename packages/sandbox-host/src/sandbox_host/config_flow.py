"""Adds Sandbox. Its one entry holds nothing: it brings the sandboxes' devices."""

from typing import Any

from homeassistant.config_entries import ConfigFlow, ConfigFlowResult
from homeassistant.helpers import issue_registry as ir

from .admin.issues.restarting import FIRST_START
from .loading.stand_in import DATA_STAND_INS
from .model.const import DOMAIN


class SandboxConfigFlow(ConfigFlow, domain=DOMAIN):
    """Explains what will happen, and asks for nothing."""

    async def async_step_user(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        """Confirm."""
        if user_input is None:
            return self.async_show_form(step_id="user")
        issue = ir.async_get(self.hass).async_get_issue(DOMAIN, FIRST_START)
        is_in_force = DATA_STAND_INS in self.hass.data and not (issue and issue.active)
        return self.async_create_entry(
            title="Sandbox", data={}, description=None if is_in_force else "restart"
        )
