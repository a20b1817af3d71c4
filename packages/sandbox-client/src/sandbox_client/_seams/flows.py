"""Single steps of a flow.

Main's flow manager decides what follows each result. The child needs the parts of
a manager that come before that, and they are not public one by one. Using them
keeps validation and serialisation exactly those of the running release.
"""

from types import SimpleNamespace
from typing import Any, NoReturn

from homeassistant.components.repairs import issue_handler, repairs_flow_manager
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import (
    AbortFlow,
    FlowHandler,
    FlowManager,
    FlowResultType,
)
from homeassistant.helpers.data_entry_flow import FlowManagerResourceView

NEEDS = (
    "homeassistant.components.repairs.issue_handler:async_setup",
    "homeassistant.data_entry_flow:FlowManager._async_add_flow_progress",
    "homeassistant.data_entry_flow:FlowManager._async_configure",
    "homeassistant.data_entry_flow:FlowManager._async_handle_step",
    "homeassistant.data_entry_flow:FlowManager._async_remove_flow_progress",
    "homeassistant.data_entry_flow:FlowManager._async_setup_preview",
    "homeassistant.data_entry_flow:FlowManager._flow_result",
    "homeassistant.data_entry_flow:FlowManager._progress",
    "homeassistant.data_entry_flow:FlowManager._raise_if_step_does_not_exist",
    "homeassistant.helpers.data_entry_flow:FlowManagerResourceView._prepare_result_json",
)

type Flow = FlowHandler[Any, Any, Any]
type Manager = FlowManager[Any, Any, Any]


def repairs_manager(hass: HomeAssistant) -> Manager:
    """Make the manager of repair flows, without the component's web surfaces."""
    # Until 2026.12 the manager goes into a dictionary that the component has made.
    hass.data.setdefault("repairs", {})
    issue_handler.async_setup(hass)
    return repairs_flow_manager(hass)


def add(manager: Manager, flow: Flow) -> None:
    """List a flow as in progress."""
    manager._async_add_flow_progress(flow)


def remove(manager: Manager, flow: Flow) -> None:
    """End a flow, if it is still in progress."""
    if flow.flow_id in manager._progress:
        manager._async_remove_flow_progress(flow.flow_id)


def require_step(manager: Manager, flow: Flow, step_id: str) -> None:
    """End the flow and raise `UnknownStep` if it lacks a step."""
    manager._raise_if_step_does_not_exist(flow, step_id)


def aborted(manager: Manager, flow: Flow, error: AbortFlow) -> Any:
    """Return the result of a step that raised `AbortFlow`."""
    if hasattr(manager, "_abort_flow_result"):
        return manager._abort_flow_result(flow, error)
    # Until 2026.10 this is part of running a step.
    return manager._flow_result(
        type=FlowResultType.ABORT,
        flow_id=flow.flow_id,
        handler=flow.handler,
        reason=error.reason,
        description_placeholders=error.description_placeholders,
    )


async def async_set_up_preview(manager: Manager, flow: Flow) -> None:
    """Have a flow register the command behind its preview, unless it has."""
    await manager._async_setup_preview(flow)


def serialise(manager: Manager, result: Any) -> Any:
    """Return a form's fields as the frontend gets them."""
    return FlowManagerResourceView(manager)._prepare_result_json(result)["data_schema"]


async def async_validate(hass: HomeAssistant, schema: Any, user_input: Any) -> Any:
    """Return a form's input as its step would get it, or raise `InvalidData`."""
    validator = _Validator(hass)
    step = {"type": FlowResultType.FORM, "step_id": "", "data_schema": schema}
    flow: Any = SimpleNamespace(cur_step=step)
    validator._progress[""] = flow
    return await validator._async_configure("", user_input)


class _Validator(FlowManager[Any, Any, Any]):
    """A manager whose one step gives back its input."""

    async def _async_handle_step(self, flow: Any, step_id: str, user_input: Any) -> Any:
        return user_input

    async def async_create_flow(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError

    async def async_finish_flow(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError
