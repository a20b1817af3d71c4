"""The fix flows, in each of which an admin confirms one thing."""

from collections.abc import Callable
from typing import Any

from homeassistant.components.repairs import ConfirmRepairFlow, RepairsFlow
from homeassistant.exceptions import HomeAssistantError

from ...access.consent import DATA_CONSENT, ISSUE_PREFIX as CONSENT_PREFIX
from ...ha.releases import vol
from ...loading.previous.trials import FAILED
from ...loading.sources.tracker import DATA_TRACKER
from ...loading.stand_in import DATA_STAND_INS
from ...loading.updating import DATA_UPDATER, DECLINED, OFFER
from ...model.const import MAIN
from ...model.errors import GoBackError, UpdateError
from ...supervision.needs.proposing import ADVICE
from ...util.markdown import code
from ..machines.issues import UNPAIRED, RunHereFlow
from . import leaving, move_offer, startup_notices
from .grant_flow import GrantFlow
from .restarting import RestartFlow


class _IntegrationFlow(ConfirmRepairFlow):
    def __init__(self, domain: str) -> None:
        self._domain = domain


class _ConsentFlow(_IntegrationFlow):
    async def async_step_confirm(self, user_input: dict[str, Any] | None = None) -> Any:
        if user_input is None:
            schema = vol.Schema({vol.Optional("allow", default=True): bool})
            return await super().async_step_confirm() | {"data_schema": schema}
        consent = self.hass.data[DATA_CONSENT]
        consent.async_set(self._domain, user_input["allow"])
        await consent.async_save()
        return await super().async_step_confirm(user_input)


class _ForgetSourceFlow(_IntegrationFlow):
    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            self.hass.data[DATA_TRACKER].async_forget(self._domain)
        return await super().async_step_confirm(user_input)


class _MoveToMainFlow(_IntegrationFlow):
    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            mover = self.hass.data[DATA_STAND_INS].manager.mover
            try:
                await mover.async_assign(self._domain, MAIN, [])
            except HomeAssistantError as err:
                cause = (err.translation_placeholders or {}).get("cause", str(err))
                return self.async_abort(
                    reason="cannot_move",
                    description_placeholders={"cause": code(cause)},
                )
        return await super().async_step_confirm(user_input)


class _UpdateFlow(_IntegrationFlow):
    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            stand_in = self.hass.data[DATA_STAND_INS].by_domain[self._domain]
            try:
                await self.hass.data[DATA_UPDATER].async_restart(
                    stand_in, even_declined=True
                )
            except UpdateError as err:
                return self.async_abort(
                    reason="cannot_update",
                    description_placeholders={"cause": code(err.cause)},
                )
        return await super().async_step_confirm(user_input)


class _GoBackFlow(_IntegrationFlow):
    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            stand_in = self.hass.data[DATA_STAND_INS].by_domain[self._domain]
            try:
                await self.hass.data[DATA_UPDATER].async_go_back(stand_in)
            except HomeAssistantError as err:
                cause = err.cause if isinstance(err, GoBackError) else str(err)
                return self.async_abort(
                    reason="cannot_go_back",
                    description_placeholders={"cause": code(cause)},
                )
        return await super().async_step_confirm(user_input)


# By the start of an issue's id. The data of the first kind names an integration.
_FOR_AN_INTEGRATION: dict[str, Callable[[str], RepairsFlow]] = {
    ADVICE: _MoveToMainFlow,
    "asks_": GrantFlow,
    "gaps_": _MoveToMainFlow,
    "source_": _ForgetSourceFlow,
    OFFER: _UpdateFlow,
    DECLINED: _UpdateFlow,
    FAILED: _GoBackFlow,
    CONSENT_PREFIX: _ConsentFlow,
}
_FOR_THE_HOME: dict[str, Callable[[], RepairsFlow]] = {
    "move_waiting_": RestartFlow,
    "restart_": RestartFlow,
    startup_notices.MOVE_BACK: startup_notices.MoveBackFlow,
    leaving.ISSUE_ID: leaving.LeaveFlow,
    move_offer.ISSUE_ID: move_offer.MoveOfferFlow,
}


def flow_for(issue_id: str, data: dict[str, Any]) -> RepairsFlow:
    """Return the flow for an issue that has a fix. By default that dismisses it."""
    for prefix, for_integration in _FOR_AN_INTEGRATION.items():
        if issue_id.startswith(prefix):
            return for_integration(data["integration"])
    if issue_id.startswith(UNPAIRED):
        return RunHereFlow(data["group"])
    for prefix, for_home in _FOR_THE_HOME.items():
        if issue_id.startswith(prefix):
            return for_home()
    return ConfirmRepairFlow()
