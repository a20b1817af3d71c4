"""Turns an integration's requests to agents and AI tasks into the actions for them.

So they reach all of the home's, and take the same grants as the actions do.
"""

from importlib import import_module
from typing import Any

from homeassistant.exceptions import HomeAssistantError

from sandbox_protocol.assist.chats import CONVERSATION
from sandbox_protocol.assist.schemas import structure_to
from sandbox_protocol.ordering import needs

from ...ha.assist.requests import open_requests
from ..base import Feature
from ..reporting.gaps import GapReporter
from .responses import response_from

_AI_TASK = "homeassistant.components.ai_task"
# Arguments for which the actions have no field.
_LOST = ("device_id", "extra_system_prompt", "llm_api", "satellite_id")


class Requester(Feature):
    """Only the child has this half."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Take the place of the functions."""
        open_requests(self.hass, self._async_ask)

    async def _async_ask(self, function: str, arguments: dict[str, Any]) -> Any:
        data = {name: each for name, each in arguments.items() if each is not None}
        context = data.pop("context", None)
        for name in data.keys() & _LOST:
            del data[name]
            self.gaps.report("using", f"{function}({name})")
        if "structure" in data:
            data["structure"] = self._structure(data["structure"])
        domain, action = "ai_task", function.removeprefix("async_")
        if action == "converse":
            domain, action = "conversation", "process"
        response: Any = await self.hass.services.async_call(
            domain, action, data, True, context, return_response=True
        )
        return _RESULTS[action](response)

    def _structure(self, schema: object) -> dict[str, Any]:
        if (fields := structure_to(schema).get("selectors")) is None:
            self.gaps.report("using", "async_generate_data(structure)")
            raise HomeAssistantError("In a sandbox, a structure is made of selectors")
        return {
            name: {"required": is_required, "selector": selector}
            | ({"description": description} if description else {})
            for name, is_required, description, selector in fields
        }


def _conversed(result: dict[str, Any]) -> Any:
    shown = result.pop("response")
    data = shown.pop("data")
    fields = shown | {
        "error_code": data.get("code"),
        "failed_results": data.get("failed", ()),
        "matched_states": (),
        "success_results": data.get("success", ()),
        "unmatched_states": (),
    }
    return import_module(CONVERSATION).ConversationResult(
        response_from(fields), **result
    )


def _evaluated(result: dict[str, Any]) -> Any:
    package = import_module(_AI_TASK)
    return package.EvaluationTaskResult(
        {
            name: getattr(package, f"{each.pop('type').title()}Answer")(**each)
            for name, each in result["answers"].items()
        }
    )


# What each function returns, given its action's response.
_RESULTS: dict[str, Any] = {
    "evaluate": _evaluated,
    "generate_data": lambda result: import_module(_AI_TASK).GenDataTaskResult(**result),
    "generate_image": dict,
    "process": _conversed,
}
