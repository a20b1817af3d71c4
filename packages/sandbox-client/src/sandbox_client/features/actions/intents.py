"""Offers the integrations' intent handlers to main, and runs them."""

from contextvars import ContextVar
from typing import Any

from homeassistant.helpers import intent

from sandbox_protocol.messages.actions import intents_pb2 as pb
from sandbox_protocol.ordering import needs
from sandbox_protocol.tables.intents import ERRORS

from ...ha.components.intents import open_intents
from ...ha.releases import to_openapi, vol
from ..base import Feature
from ..lifecycle.core import context_from
from ..lifecycle.platform_files import on_platform_file
from ..reporting.gaps import GapReporter

# A handler of one of Home Assistant's own classes puts no integration on the stack.
_HANDLING: ContextVar[str | None] = ContextVar("handling", default=None)


class IntentRunner(Feature):
    """Mirrors `intent.async_register`. Main refuses a name that is not free."""

    gaps = needs(GapReporter)

    def register(self) -> None:
        """Watch the table of handlers, and take main's requests."""
        self._handlers: dict[str, tuple[str, intent.IntentHandler]] = {}
        open_intents(self.hass, self)
        on_platform_file(self.context, "intent", self._async_process)
        self.channel.on_call(pb.HandleIntent, self._async_handle)

    async def _async_process(self, domain: str, platform: Any) -> None:
        if set_up := getattr(platform, "async_setup_intents", None):
            await set_up(self.hass)

    def on_register(self, handler: intent.IntentHandler) -> None:
        """Offer a handler, unless a private component registered it."""
        if (integration := self.gaps.culprit()) is None:
            return
        self._handlers[handler.intent_type] = (integration, handler)
        self.channel.push(
            pb.AddIntent(
                integration=integration,
                intent_type=handler.intent_type,
                description=handler.description,
                platforms=self.values.encode(handler.platforms),
                slots=[_slot(*each) for each in (handler.slot_schema or {}).items()],
            )
        )

    def on_remove(self, intent_type: str) -> None:
        """Withdraw a handler."""
        if self._handlers.pop(intent_type, None):
            self.channel.push(pb.RemoveIntent(intent_type=intent_type))

    def on_gap(self, kind: str) -> None:
        """Report a use of timers, or a search that finds only the group's entities."""
        self.gaps.report(kind, "intents", _HANDLING.get())

    async def _async_handle(self, request: pb.HandleIntent) -> pb.Handled:
        given = intent.Intent(
            self.hass,
            context=context_from(request.context),
            **self.values.decode(request.fields),
        )
        integration, handler = self._handlers[given.intent_type]
        _HANDLING.set(integration)
        try:
            response = await handler.async_handle(given)
        except intent.IntentError as err:
            return pb.Handled(failure=self._failure(err))
        fields = response_fields(response)
        return pb.Handled(response=self.values.encode(fields, lenient=True))

    def _failure(self, error: intent.IntentError) -> pb.Failure:
        fields: dict[str, Any] = {}
        if isinstance(error, intent.IntentHandleError):
            fields["response_key"] = error.response_key
        elif isinstance(error, intent.MatchFailedError):
            fields["reason"] = error.result.no_match_reason
            fields["name"] = error.result.no_match_name
            fields["constraints"] = error.constraints
        return pb.Failure(
            kind=next(e for e in ERRORS if isinstance(error, getattr(intent, e))),
            message=str(error),
            fields=self.values.encode(fields, lenient=True),
        )


def response_fields(response: intent.IntentResponse) -> dict[str, Any]:
    """Return the attributes of a response as main takes them."""
    return vars(response) | {
        "intent": None,
        "matched_states": [each.entity_id for each in response.matched_states],
        "unmatched_states": [each.entity_id for each in response.unmatched_states],
    }


def _slot(key: Any, validator: Any) -> pb.Slot:
    """Describe a slot as Home Assistant would to a language model."""
    try:
        schema = to_openapi(vol.Schema(validator))
    except Exception:  # noqa: BLE001
        # Locally this fails only if the intent is offered to a model.
        schema = {}
    kind = schema.get("type")
    description = getattr(key, "description", None)
    return pb.Slot(
        name=str(key),
        required=isinstance(key, vol.Required),
        description=description if isinstance(description, str) else None,
        type=kind if isinstance(kind, str) else "",
        choices=map(str, schema.get("enum", ())) if kind == "string" else (),
    )
