"""Rebuilds the response to an intent that main has handled."""

from typing import Any

from homeassistant.core import State
from homeassistant.helpers import intent


def response_from(fields: dict[str, Any]) -> intent.IntentResponse:
    """Return main's response to an intent."""
    response = intent.IntentResponse(fields["language"])
    vars(response).update(fields)
    response.response_type = intent.IntentResponseType(fields["response_type"])
    if code := fields["error_code"]:
        response.error_code = intent.IntentResponseErrorCode(code)
    for name in ("matched_states", "unmatched_states"):
        setattr(response, name, [State(*each) for each in fields[name]])
    for name in ("failed_results", "success_results"):
        targets = [intent.IntentResponseTarget(**each) for each in fields[name]]
        for each in targets:
            each.type = intent.IntentResponseTargetType(each.type)
        setattr(response, name, targets)
    return response
