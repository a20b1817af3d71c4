"""Single steps of a flow.

Main's flow manager decides what follows each result. The child needs the parts of
a manager that come before that, and they are not public one by one. Using them
keeps validation and serialisation exactly those of the running release.
"""

from contextlib import suppress
import sys
from typing import Any

from homeassistant.components.repairs import issue_handler, repairs_flow_manager
from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import (
    AbortFlow,
    FlowHandler,
    FlowManager,
    UnknownFlow,
    UnknownStep,
)
from homeassistant.helpers.data_entry_flow import FlowManagerResourceView
from homeassistant.helpers.importlib import async_import_module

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
    """End a flow, if it is still in progress. The manager's own method asks main."""
    with suppress(UnknownFlow):
        type(manager).async_abort(manager, flow.flow_id)


def require_step(manager: Manager, flow: Flow, step_id: str) -> None:
    """End the flow and raise `UnknownStep` if it lacks a step."""
    if not hasattr(flow, f"async_step_{step_id}"):
        remove(manager, flow)
        raise UnknownStep(
            f"Handler {type(flow).__name__} doesn't support step {step_id}"
        )


def aborted(flow: Flow, error: AbortFlow) -> Any:
    """Return the result of a step that raised `AbortFlow`."""
    result: Any = FlowHandler.async_abort(
        flow,
        reason=error.reason,
        description_placeholders=error.description_placeholders,
    )
    # That came with 2026.10.
    if domain := getattr(error, "translation_domain", None):
        result["translation_domain"] = domain
    return result


def serialise(manager: Manager, result: Any) -> Any:
    """Return a form's fields as the frontend gets them."""
    return FlowManagerResourceView(manager)._prepare_result_json(result)["data_schema"]


async def async_validate(hass: HomeAssistant, schema: Any, user_input: Any) -> Any:
    """Return a form's input as its step would get it, or raise `InvalidData`."""
    manager = _Validator(hass)
    form = await manager.async_init("", data=schema)
    return (await manager.async_configure(form["flow_id"], user_input))["data"]


class _OneForm(FlowHandler[Any, Any, Any]):
    """Shows the schema that it is started with, and gives back the input."""

    async def async_step_init(self, schema: Any) -> Any:
        return self.async_show_form(step_id="submit", data_schema=schema)

    async def async_step_submit(self, user_input: Any) -> Any:
        return self.async_create_entry(data=user_input)


class _Validator(FlowManager[Any, Any, Any]):
    async def async_create_flow(self, *args: Any, **kwargs: Any) -> _OneForm:
        return _OneForm()

    async def async_finish_flow(self, flow: Any, result: Any) -> Any:
        return result


async def async_import_for_step(flow: Flow) -> None:
    """Import what a webhook's flow would in the loop, since main has it already."""
    # This module is heavy too, and a flow that is based on it has imported it.
    helper = sys.modules.get("homeassistant.helpers.config_entry_flow")
    if isinstance(flow, getattr(helper, "WebhookFlowHandler", ())):
        await async_import_module(flow.hass, "homeassistant.components.cloud")
