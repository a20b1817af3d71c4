"""Tells the user about moves that wait for a start, and what became of them."""

from collections.abc import Mapping

from homeassistant.components import persistent_notification
from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ..const import DOMAIN
from ..markdown import code
from .at_start import Outcomes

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
    ir.async_create_issue(
        hass,
        DOMAIN,
        f"parted_{min(moved.values())}",
        is_fixable=True,
        is_persistent=True,
        severity=ir.IssueSeverity.WARNING,
        translation_key="parted",
        translation_placeholders={
            "group": group,
            "cause": code(cause),
            "moves": "\n".join(lines),
        },
    )


@callback
def async_show_outcomes(hass: HomeAssistant, outcomes: Outcomes) -> None:
    """List what each move at this start carried, or why it failed."""
    for domain, (group, cause) in outcomes.failed.items():
        _async_raise(hass, "move_failed", domain, group=group, cause=code(cause))
    for domain, plan in outcomes.made.items():
        lines = [f"- {code(line)}" for line in plan.lines()]
        if len(lines) > _MAX_LINES:
            lines[_MAX_LINES:] = ["- …"]
        persistent_notification.async_create(
            hass,
            "\n".join(lines),
            f"Moved {domain} to {plan.group}",
            f"{DOMAIN}_moved_{domain}",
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
    ir.async_create_issue(
        hass,
        DOMAIN,
        f"{key}_{domain}",
        is_fixable=is_fixable,
        issue_domain=domain,
        severity=ir.IssueSeverity.WARNING,
        translation_key=key,
        translation_placeholders={"integration": domain, **words},
    )
