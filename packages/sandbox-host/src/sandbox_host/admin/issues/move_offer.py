"""Offers to move the integrations that an update has made fit for a sandbox."""

from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers import config_validation as cv, issue_registry as ir
from homeassistant.loader import Integration, async_get_integrations

from ...access.ignoring import async_on_ignored
from ...ha.releases import vol
from ...loading.stand_in import DATA_STAND_INS
from ...model.const import DOMAIN, MAIN
from ...model.issues import async_raise_issue
from ...placement.links import LINKED
from ...placement.moving.journal import Journal
from ...placement.placer import Placer
from ...placement.rules import Placement, Reason
from ...util.markdown import code
from .restarting import RestartFlow

ISSUE_ID: Final = "can_move"
_FIELD = "integrations"


async def async_offer(hass: HomeAssistant) -> None:
    """Raise one issue for all of them. To ignore it is to say no for these alone."""
    if not (names := await _async_names(hass)):
        return

    async def async_decline() -> None:
        await _async_leave(hass, list(await _async_names(hass)))
        ir.async_delete_issue(hass, DOMAIN, ISSUE_ID)

    def on_ignored(_: str) -> None:
        hass.async_create_task(async_decline())

    async_on_ignored(hass, ISSUE_ID, on_ignored)
    words = {_FIELD: ", ".join(names.values())}
    async_raise_issue(hass, ISSUE_ID, words, is_fixable=True)


async def _async_names(hass: HomeAssistant) -> dict[str, str]:
    """Return the name of each that is on offer, by its domain."""
    placer = hass.data[DATA_STAND_INS].placer
    domains = [k for k, v in placer.placed.items() if v.reason is Reason.CAN_MOVE]
    if not domains:
        return {}
    waiting = (await hass.async_add_executor_job(Journal, placer.config_dir)).requests
    found = await async_get_integrations(hass, domains)
    return {
        domain: each.name
        for domain, each in sorted(found.items())
        if isinstance(each, Integration)
        and domain not in waiting
        and hass.config_entries.async_has_entries(domain, include_ignore=False)
    }


async def _async_leave(hass: HomeAssistant, domains: list[str]) -> None:
    """End the offer for some. The panel still proposes them, with all the others."""
    placements = dict.fromkeys(domains, Placement(MAIN, Reason.PREEXISTING))
    placer = hass.data[DATA_STAND_INS].placer
    await hass.async_add_executor_job(placer.replace, placements)


def _usual_group(placer: Placer, domain: str) -> str:
    folder = placer.find(domain)
    return placer.place_afresh(folder).group if folder else MAIN


class MoveOfferFlow(RestartFlow):
    """Moves what the user ticks, and restarts Home Assistant for that."""

    async def async_step_confirm(self, user_input: dict[str, Any] | None = None) -> Any:
        """Ask, and then move."""
        names = await _async_names(self.hass)
        if user_input is None:
            ticked = [each for each in names if await self._async_loses_nothing(each)]
            if not (LINKED & names.keys()).issubset(ticked):
                # Those that went would no longer work with the one that stays.
                ticked = [each for each in ticked if each not in LINKED]
            field = {vol.Optional(_FIELD, default=ticked): cv.multi_select(names)}
            return self.async_show_form(
                step_id="confirm", data_schema=vol.Schema(field)
            )
        chosen = [each for each in names if each in user_input[_FIELD]]
        mover = self.hass.data[DATA_STAND_INS].manager.mover
        try:
            for domain in chosen:
                await mover.async_assign(domain, await self._async_group(domain), [])
        except HomeAssistantError as err:
            return self.async_abort(
                reason="cannot_move", description_placeholders={"cause": code(str(err))}
            )
        await _async_leave(self.hass, [each for each in names if each not in chosen])
        if not chosen:
            return self.async_create_entry(data={})
        return await super().async_step_confirm({})

    async def _async_group(self, domain: str) -> str:
        placer = self.hass.data[DATA_STAND_INS].placer
        return await self.hass.async_add_executor_job(_usual_group, placer, domain)

    async def _async_loses_nothing(self, domain: str) -> bool:
        mover = self.hass.data[DATA_STAND_INS].manager.mover
        try:
            group = await self._async_group(domain)
            plan, _ = await mover.async_preview(domain, group, [])
        except HomeAssistantError, OSError:
            return False
        return not plan.left
