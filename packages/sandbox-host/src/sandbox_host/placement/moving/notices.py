"""Tells the user about moves that wait for a start, and what became of them."""

from collections.abc import Mapping

from homeassistant.components import persistent_notification
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from sandbox_protocol.text import shown

from ...model.const import DOMAIN, MAIN
from ...model.issues import async_raise_issue
from ...util.markdown import code
from ...util.phrases import Phrase
from .at_start import MoveOutcomes
from .plan import Plan

# More than a reader of one notification would take in. The log has them all.
_MAX_LINES = 100


@callback
def async_show_waiting(hass: HomeAssistant, domain: str, group: str) -> None:
    """Ask for the restart that completes a move."""
    _async_raise(hass, "move_waiting", domain, is_fixable=True, group=group)


@callback
def async_withdraw(hass: HomeAssistant, domain: str) -> None:
    """Withdraw what was said about an integration's earlier moves."""
    for key in ("move_waiting", "move_failed"):
        ir.async_delete_issue(hass, DOMAIN, f"{key}_{domain}")


@callback
def async_show_parted(
    hass: HomeAssistant, group: str, cause: str, moved: Mapping[str, str]
) -> None:
    """Say which integrations have left a group that kept crashing, and where to."""
    lines = (f"- {code(domain)}: {code(new)}" for domain, new in sorted(moved.items()))
    async_raise_issue(
        hass,
        "parted",
        {
            "group": group,
            "cause": code(cause),
            "moves": "\n".join(lines),
        },
        issue_id=f"parted_{min(moved.values())}",
        is_fixable=True,
        is_persistent=True,
    )


@callback
def async_show_outcomes(hass: HomeAssistant, outcomes: MoveOutcomes) -> None:
    """List what each move at this start carried, or why it failed."""
    for domain, (group, cause) in outcomes.failed.items():
        _async_raise(hass, "move_failed", domain, group=group, cause=code(cause))
    for group, (domains, cause) in outcomes.unsplit.items():
        async_raise_issue(
            hass,
            "not_split",
            {
                "group": group,
                "integrations": ", ".join(map(code, domains)),
                "cause": code(cause),
            },
            issue_id=f"not_split_{group}",
        )
    for domain, plan in outcomes.made.items():
        _async_show_moved(hass, domain, plan)


@callback
def _async_show_moved(hass: HomeAssistant, domain: str, plan: Plan) -> None:
    def words(key: str, **placeholders: str) -> Phrase:
        return Phrase(f"moved.{key}", placeholders)

    phrases = [
        words("integrations", integrations=", ".join(plan.placements)),
        *(
            words("file", source=shown(s), target=shown(t))
            for t, s in plan.sources.items()
        ),
        *(words("state", entity_id=each) for each in plan.restored),
        *(words("left", path=shown(k), cause=why) for k, why in plan.left.items()),
        *plan.notes,
    ]
    lines = [f"- {each.in_markdown(hass)}" for each in phrases[:_MAX_LINES]]
    if len(phrases) > _MAX_LINES:
        lines.append("- …")
    key = "to_home_assistant" if plan.group == MAIN else "to_sandbox"
    title = words(key, integration=domain, group=plan.group).in_words(hass)
    persistent_notification.async_create(
        hass, "\n".join(lines), title, f"{DOMAIN}_moved_{domain}"
    )


@callback
def _async_raise(
    hass: HomeAssistant,
    key: str,
    domain: str,
    *,
    is_fixable: bool = False,
    **words: str,
) -> None:
    async_raise_issue(
        hass,
        key,
        {"integration": domain, **words},
        issue_id=f"{key}_{domain}",
        is_fixable=is_fixable,
        issue_domain=domain,
    )
