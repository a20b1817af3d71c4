"""The repair issue that names the states, events and writes that did not arrive.

The issue is the only record of them, so one that is dismissed starts afresh.
"""

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers import issue_registry as ir

from ...model.const import DOMAIN
from ...model.issues import async_raise_issue
from ...model.limits import MAX_GAPS
from ...util.markdown import code

PREFIX = "refused_"


@callback
def async_add_refusal(
    hass: HomeAssistant, group: str, integration: str | None, what: str, reason: str
) -> None:
    """Add a line to the issue, unless it names that thing already or is full."""
    issue_id = f"{PREFIX}{integration or group}"
    issue = ir.async_get(hass).async_get_issue(DOMAIN, issue_id)
    shown = (issue and issue.active and issue.translation_placeholders) or {}
    lines = shown["refused"].split("\n") if shown else []
    start = f"- {code(what)}: "
    if len(lines) > MAX_GAPS or any(each.startswith(start) for each in lines):
        return
    lines.append(f"{start}{code(reason)}" if len(lines) < MAX_GAPS else "- …")
    async_raise_issue(
        hass,
        "refused",
        {
            "name": integration or group,
            "group": group,
            "refused": "\n".join(lines),
        },
        issue_id=issue_id,
        is_fixable=True,
        issue_domain=integration,
    )


@callback
def async_forget_refusals(hass: HomeAssistant, integration: str) -> None:
    """Withdraw an integration's issue."""
    ir.async_delete_issue(hass, DOMAIN, f"{PREFIX}{integration}")
