"""The form in which an admin answers an integration's asks."""

from typing import Any

from homeassistant.components.repairs import RepairsFlow
from homeassistant.config_entries import ConfigEntryState
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.selector import (
    SelectOptionDict,
    SelectSelector,
    SelectSelectorConfig,
    SelectSelectorMode,
)

from .._seams.releases import vol
from ..markdown import code
from ..stand_ins import DATA_STAND_INS
from .asks import DATA_ASKS
from .kinds import Grant
from .store import DATA_GRANTS

_FAILED = (ConfigEntryState.SETUP_ERROR, ConfigEntryState.SETUP_RETRY)


@callback
def async_reload_entries(hass: HomeAssistant, domain: str) -> None:
    """Let an integration use new grants. Many look only once, as they are set up."""
    for entry in hass.config_entries.async_entries(domain):
        if entry.state in _FAILED or (
            entry.state is ConfigEntryState.LOADED and entry.supports_unload
        ):
            hass.config_entries.async_schedule_reload(entry.entry_id)


class GrantFlow(RepairsFlow):
    """Grants what it has shown, and nothing that was asked for since."""

    def __init__(self, domain: str) -> None:
        """Keep whose asks these are."""
        self._domain = domain
        self._shown: dict[str, Grant] = {}

    async def async_step_init(self, user_input: Any = None) -> Any:
        """Show the asks, each of them ticked."""
        hass, domain = self.hass, self._domain
        stand_ins = hass.data[DATA_STAND_INS]
        self._shown = {
            " ".join(each): each for each in hass.data[DATA_ASKS].open(domain)
        }
        options = [
            SelectOptionDict(value=key, label=grant.describe(hass))
            for key, grant in self._shown.items()
        ]
        choice = SelectSelector(
            SelectSelectorConfig(
                options=options, multiple=True, mode=SelectSelectorMode.LIST
            )
        )
        neighbours = stand_ins.placer.neighbours(domain)
        return self.async_show_form(
            step_id="confirm",
            data_schema=vol.Schema(
                {vol.Optional("grants", default=list(self._shown)): choice}
            ),
            description_placeholders={
                "integration": domain,
                "group": stand_ins.by_domain[domain].group,
                "asks": "\n".join(f"- {code(each['label'])}" for each in options),
                "neighbours": ", ".join(map(code, neighbours)) or "none",
            },
        )

    async def async_step_confirm(self, user_input: dict[str, Any] | None = None) -> Any:
        """Grant what is ticked."""
        if user_input is None:
            return await self.async_step_init()
        hass, domain = self.hass, self._domain
        ticked = {self._shown[key] for key in user_input["grants"]}
        hass.data[DATA_GRANTS].async_change(domain, add=ticked)
        await hass.data[DATA_GRANTS].async_save()
        hass.data[DATA_ASKS].async_decline(domain, {*self._shown.values()} - ticked)
        if ticked:
            async_reload_entries(hass, domain)
        return self.async_create_entry(data={})
