"""Rebuilds the response or the error that a child's intent handler ended in."""

from collections.abc import Container
from typing import Any

from homeassistant.core import HomeAssistant
from homeassistant.helpers import intent

from sandbox_protocol import ProtocolError
from sandbox_protocol.messages.actions.intents_pb2 import Failure
from sandbox_protocol.tables.intents import ERRORS
from sandbox_protocol.text import one_line, printable
from sandbox_protocol.values import ValueCodec

from ...ha.releases import vol
from ..base import require_storable

_BY_TYPE = {vol.Optional(str): dict}
_TARGET = vol.All(
    {
        "id": vol.Maybe(str),
        "name": str,
        "type": vol.Coerce(intent.IntentResponseTargetType),
    },
    lambda fields: intent.IntentResponseTarget(**fields),
)
_RESPONSE = vol.Schema(
    {
        "card": _BY_TYPE,
        "error_code": vol.Maybe(vol.Coerce(intent.IntentResponseErrorCode)),
        "failed_results": [_TARGET],
        "language": str,
        "matched_states": [str],
        "reprompt": _BY_TYPE,
        "response_type": vol.Coerce(intent.IntentResponseType),
        "speech": _BY_TYPE,
        "speech_slots": dict,
        "success_results": [_TARGET],
        "unmatched_states": [str],
    },
    required=True,
    extra=vol.REMOVE_EXTRA,
)


def response_from(
    given: dict[str, Any],
    response: intent.IntentResponse,
    hass: HomeAssistant,
    own_entities: Container[str],
) -> intent.IntentResponse:
    """Fill a response in. Main would speak of its states, so they are the child's."""
    fields = _RESPONSE(given)
    for name in ("matched_states", "unmatched_states"):
        own = (each for each in fields[name] if each in own_entities)
        fields[name] = list(filter(None, map(hass.states.get, own)))
    vars(response).update(fields)
    require_storable({"response": response.as_dict()})
    return response


def error_from(failure: Failure, values: ValueCodec) -> Exception:
    """Return the error, with what a conversation agent words its reply by."""
    message, fields = printable(failure.message), values.decode_dict(failure.fields)
    match failure.kind:
        case "IntentHandleError":
            key = fields["response_key"]
            return intent.IntentHandleError(message, key and str(key))
        case "MatchFailedError":
            reason = fields["reason"] and intent.MatchFailedReason(fields["reason"])
            return intent.MatchFailedError(
                intent.MatchTargetsResult(False, reason, no_match_name=fields["name"]),
                intent.MatchTargetsConstraints(**fields["constraints"]),
            )
        case kind if kind in ERRORS:
            error: Exception = getattr(intent, kind)(message)
            return error
        case kind:
            return ProtocolError(f"{one_line(kind)} is no error of an intent")
