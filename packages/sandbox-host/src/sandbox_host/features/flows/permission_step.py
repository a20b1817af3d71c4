"""Main's own step in a flow that has searched the home for more than it may see.

What a flow finds decides its next form, and ends up in the entry. A repair issue would
come too late for that. So main holds the step's result back, asks in the dialog, and
has the child go through the flow again with what the user has entered so far.

A sign-in or a pairing must not happen twice. After one, the child only makes its last
form again, as it does when a user reopens a dialog.
"""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
import re
import secrets
from typing import Any, Final

from homeassistant.core import HomeAssistant
from homeassistant.data_entry_flow import FlowResultType
from homeassistant.helpers.selector import (
    SelectOptionDict,
    SelectSelector,
    SelectSelectorConfig,
    SelectSelectorMode,
)

from sandbox_protocol.messages.flows import flows_pb2 as pb

from ...access.grants.kinds import Grant
from ...access.grants.store import DATA_GRANTS
from ...ha.releases import vol
from ...model.limits import MAX_REPEATED_STEPS
from ...util.phrases import Phrase

STEP: Final = "sandbox_permissions"

_FIELD = "permissions"
_REPEATABLE = (
    *(FlowResultType.ABORT, FlowResultType.CREATE_ENTRY),
    *(FlowResultType.FORM, FlowResultType.MENU),
)
_SIGN_IN_FIELD = re.compile(
    r"address|credential|e_?mail|host|passw|phone|secret|token|username|(?<![a-z])"
    r"(2fa|account|(api|auth|pin)?(code|key)|ip|login|mac|mfa|t?otp|pass|pin|port"
    r"|serial|server|url|user)(?![a-z])",
    re.IGNORECASE,
)

type Run = Callable[[pb.RunStep], Awaitable[tuple[pb.StepResult, dict[str, Any]]]]


def may_sign_in(answers: object) -> bool:
    """Return whether submitting these may sign in or pair. So may a bare Submit."""
    return isinstance(answers, Mapping) and (not answers or _names_sign_in(answers))


def _names_sign_in(answers: Mapping[Any, Any]) -> bool:
    return any(
        _SIGN_IN_FIELD.search(str(name))
        or (isinstance(value, Mapping) and _names_sign_in(value))
        for name, value in answers.items()
    )


def _may_show_again(result: Mapping[str, Any], form: Any) -> bool:
    """Making a form that asks for a code may be what sends the code."""
    if result["type"] != FlowResultType.FORM:
        return bool(result["type"] == FlowResultType.MENU)
    fields = form if isinstance(form, list) else ()
    names = {str(e.get("name")): None for e in fields if isinstance(e, dict)}
    return not (result.get("errors") or may_sign_in(names))


class PermissionStep:
    """Remembers one flow's steps, and what it has asked its user."""

    def __init__(self, hass: HomeAssistant, domain: str) -> None:
        """Start before the first step."""
        self._hass = hass
        self._domain = domain
        # None once the flow has done what cannot be done again.
        self._steps: list[pb.RunStep] | None = None
        self._last_form: pb.RunStep | None = None
        self._has_failed = False
        self._shown: dict[str, Grant] = {}
        self.held: pb.StepResult | None = None
        """The result that waits while the user is asked."""

    def record(self, request: pb.RunStep, result: Mapping[str, Any], form: Any) -> None:
        """Note a step that the child has run, and the fields of its form."""
        self._last_form = None
        if _may_show_again(result, form):
            self._last_form = pb.RunStep(
                flow_id=request.flow_id,
                step_id=str(result.get("step_id")),
                origin=request.origin if request.HasField("origin") else None,
            )
        if request.HasField("new_flow"):
            self._steps = None if request.new_flow.ticket else []
        if self._steps is None:
            return
        if result["type"] not in _REPEATABLE or len(self._steps) >= MAX_REPEATED_STEPS:
            self._steps = None
        else:
            if self._has_failed and len(self._steps) > 1:
                # A wrong password is not tried again.
                self._steps.pop()
            self._steps.append(request)
            self._has_failed = bool(result.get("errors"))

    def forget(self) -> None:
        """Note that the flow cannot be gone through again."""
        self._steps = None

    def hold(self, reply: pb.StepResult, lacked: Iterable[Grant]) -> bool:
        """Hold a result back, if it may be different with some grants."""
        self._shown = {" ".join(each): each for each in sorted(lacked)}
        self.held = reply if self._shown and (self._steps or self._last_form) else None
        return self.held is not None

    def form(self) -> dict[str, Any]:
        """Return the arguments of the form. Its text has no place in translations."""
        hass, options, ticked = self._hass, [], []
        for key, grant in self._shown.items():
            label = grant.phrase(hass).in_words(hass)
            if warning := grant.warning(hass):
                label = f"{label}. {warning.in_words(hass)}"
            else:
                ticked.append(key)
            options.append(SelectOptionDict(value=key, label=label))
        choice = SelectSelector(
            SelectSelectorConfig(
                options=options, multiple=True, mode=SelectSelectorMode.LIST
            )
        )
        # The frontend shows an error as it is, unless the integration translates it.
        mark = "".join(secrets.choice("\u200b\u2060") for _ in range(32))
        return {
            "step_id": STEP,
            "data_schema": vol.Schema({vol.Optional(_FIELD, default=ticked): choice}),
            "errors": {"base": Phrase("asks.in_dialog").in_words(hass) + mark},
            "last_step": False,
        }

    async def async_answer(self, user_input: Mapping[str, Any]) -> bool:
        """Grant what is ticked, decline the rest, and return whether there is any."""
        grants = self._hass.data[DATA_GRANTS]
        ticked = {self._shown[key] for key in user_input[_FIELD]}
        grants.async_change(self._domain, add=ticked)
        grants.async_decline(self._domain, {*self._shown.values()} - ticked)
        await grants.async_save()
        return bool(ticked)

    async def async_repeat(self, run: Run, end: Callable[[], None]) -> pb.StepResult:
        """Return the held result as it is now. `end` drops the child's flow."""
        assert self.held
        if not self._steps:
            assert self._last_form
            # Not every step can be run without the one before it.
            with suppress(Exception):
                return (await run(self._last_form))[0]
            return self.held
        first, *later = self._steps
        end()
        reply, result = await run(first)
        for each in later:
            if not _leads_to(result, each.step_id):
                break
            reply, result = await run(each)
        return reply


def _leads_to(result: Mapping[str, Any], step_id: str) -> bool:
    if result["type"] == FlowResultType.MENU:
        return step_id in (result.get("step_id"), *result["menu_options"])
    is_form = result["type"] == FlowResultType.FORM and not result.get("errors")
    return is_form and result.get("step_id") == step_id
