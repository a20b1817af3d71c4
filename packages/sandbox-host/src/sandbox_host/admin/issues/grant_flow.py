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

from sandbox_protocol.tables.grants import Kind

from ...access.grants.asks import DATA_ASKS
from ...access.grants.kinds import Grant
from ...access.grants.scope import is_for_safety
from ...access.grants.store import DATA_GRANTS
from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...supervision.needs.records import DATA_NEEDS
from ...util.markdown import code

_FAILED = (ConfigEntryState.SETUP_ERROR, ConfigEntryState.SETUP_RETRY)


@callback
def async_reload_entries(hass: HomeAssistant, domain: str) -> None:
    """Try again what has failed to set up. A running entry gets new grants live."""
    for entry in hass.config_entries.async_entries(domain):
        if entry.state in _FAILED:
            hass.config_entries.async_schedule_reload(entry.entry_id)


class GrantFlow(RepairsFlow):
    """Grants what it has shown, and nothing that was asked for since."""

    def __init__(self, domain: str) -> None:
        """Keep whose asks these are."""
        self._domain = domain
        self._shown: dict[str, Grant] = {}

    async def async_step_init(self, user_input: Any = None) -> Any:
        """Show the asks, ticked unless they come with a warning."""
        hass, domain = self.hass, self._domain
        stand_ins, asks = hass.data[DATA_STAND_INS], hass.data[DATA_ASKS]
        self._shown = {" ".join(each): each for each in asks.open(domain)}
        options = [
            SelectOptionDict(value=key, label=grant.phrase(hass).in_words(hass))
            for key, grant in self._shown.items()
        ]
        choice = SelectSelector(
            SelectSelectorConfig(
                options=options, multiple=True, mode=SelectSelectorMode.LIST
            )
        )
        ticked = [key for key, each in self._shown.items() if not each.warning(hass)]
        neighbours = stand_ins.placer.neighbours(domain)
        return self.async_show_form(
            step_id="confirm",
            data_schema=vol.Schema({vol.Optional("grants", default=ticked): choice}),
            description_placeholders={
                "integration": domain,
                "group": stand_ins.by_domain[domain].group,
                "asks": asks.in_markdown(domain, self._shown.values()),
                "neighbours": ", ".join(map(code, neighbours)) or "none",
            },
        )

    async def async_step_confirm(self, user_input: dict[str, Any] | None = None) -> Any:
        """Grant what is ticked, and decline the rest."""
        if user_input is None:
            return await self.async_step_init()
        hass, domain = self.hass, self._domain
        ticked = {self._shown[key] for key in user_input["grants"]}
        grants, asks = hass.data[DATA_GRANTS], hass.data[DATA_ASKS]
        shown = {*self._shown.values()}
        # These start unticked, and would be missed only in an emergency. So they stay
        # until they are all that the form has.
        vital = {
            each
            for each in shown
            if each.kind is Kind.CONTROL
            and each.warning(hass)
            and is_for_safety(hass, each.value)
        }
        unticked = shown - ticked - (vital if vital != shown else set())
        # To pass over a guess is no answer. A lock must not be refused in silence.
        passed_over = {
            each
            for each in unticked
            if each.warning(hass) and not asks.is_refused(domain, each)
        }
        grants.async_change(domain, add=ticked)
        grants.async_decline(domain, unticked - passed_over)
        hass.data[DATA_NEEDS].async_settle(domain, passed_over)
        await grants.async_save()
        asks.async_show_again()
        if ticked:
            async_reload_entries(hass, domain)
        return self.async_create_entry(data={})
