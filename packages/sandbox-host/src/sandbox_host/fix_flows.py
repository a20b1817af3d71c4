"""The fix flows, in each of which an admin confirms one thing."""

from typing import Any

from homeassistant.components.repairs import ConfirmRepairFlow, RepairsFlow
from homeassistant.exceptions import HomeAssistantError

from . import aftermath, leaving, refusal_issue
from .consent import DATA_CONSENT
from .const import MAIN
from .grants.fix_flow import GrantFlow
from .markdown import code
from .restarting import RestartFlow
from .sources.tracker import DATA_TRACKER
from .stand_ins import DATA_STAND_INS


class _ConsentFlow(ConfirmRepairFlow):
    def __init__(self, domain: str) -> None:
        self._domain = domain

    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            self.hass.data[DATA_CONSENT].async_set(self._domain, True)
        return await super().async_step_confirm(user_input)


class _ForgetSourceFlow(ConfirmRepairFlow):
    def __init__(self, domain: str) -> None:
        self._domain = domain

    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            self.hass.data[DATA_TRACKER].async_forget(self._domain)
        return await super().async_step_confirm(user_input)


class _MoveToMainFlow(ConfirmRepairFlow):
    def __init__(self, domain: str) -> None:
        self._domain = domain

    async def async_step_confirm(self, user_input: dict[str, str] | None = None) -> Any:
        if user_input is not None:
            mover = self.hass.data[DATA_STAND_INS].manager.mover
            try:
                await mover.async_assign(self._domain, MAIN, [])
            except HomeAssistantError as err:
                return self.async_abort(
                    reason="cannot_move",
                    description_placeholders={"cause": code(str(err.__cause__ or err))},
                )
        return await super().async_step_confirm(user_input)


def flow_for(issue_id: str, data: dict[str, Any]) -> RepairsFlow:
    """Return the flow for an issue that has a fix."""
    if issue_id.startswith("asks_"):
        return GrantFlow(data["integration"])
    if issue_id.startswith("gaps_"):
        return _MoveToMainFlow(data["integration"])
    if issue_id.startswith(refusal_issue.PREFIX):
        return ConfirmRepairFlow()
    if issue_id.startswith("source_"):
        return _ForgetSourceFlow(data["integration"])
    if issue_id.startswith(("restart_", "move_waiting_")):
        return RestartFlow()
    if issue_id.startswith("parted_"):
        return ConfirmRepairFlow()
    if issue_id == leaving.ISSUE_ID:
        return leaving.LeaveFlow()
    if issue_id == aftermath.MOVE_BACK:
        return aftermath.MoveBackFlow()
    return _ConsentFlow(data["integration"])
